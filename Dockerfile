# Debian, not Alpine: the CEL and RE2 libraries have no musl wheels.
FROM python:3.11-slim AS build
WORKDIR /src
RUN python -m venv /opt/scalegate
COPY requirements.txt ./
RUN /opt/scalegate/bin/pip install --only-binary :all: --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY crds crds
COPY app app
RUN /opt/scalegate/bin/pip install --no-deps .
RUN /opt/scalegate/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim
COPY --from=build /opt/scalegate /opt/scalegate
ENV PATH=/opt/scalegate/bin:$PATH
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["scalegate"]
CMD ["--help"]
