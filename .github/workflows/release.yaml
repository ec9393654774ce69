# On a tag vX.Y.Z, publishes REGISTRY/OWNER/scalegate:X.Y.Z and the chart oci://REGISTRY/OWNER/charts/scalegate.
# Set the repository variable REGISTRY to the registry's host. GitHub's own registry needs nothing more;
# any other also needs the variable REGISTRY_USER and the secret REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Name the release
        run: |
          : "${REGISTRY:?set the repository variable REGISTRY}"
          version=$(yq .appVersion charts/scalegate/Chart.yaml)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::the tag must be v$version, the version in Chart.yaml and pyproject.toml"
            exit 1
          fi
          echo "VERSION=$version" >> "$GITHUB_ENV"
          echo "PREFIX=$REGISTRY/${GITHUB_REPOSITORY_OWNER,,}" >> "$GITHUB_ENV"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      # Helm reads Docker's credentials too.
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ vars.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - name: Publish the image
        run: docker buildx build --platform linux/amd64,linux/arm64 --tag "$PREFIX/scalegate:$VERSION" --push .
      - name: Publish the chart
        run: |
          yq --inplace '.image.repository = strenv(PREFIX) + "/scalegate"' charts/scalegate/values.yaml
          helm package charts/scalegate
          helm push "scalegate-$VERSION.tgz" "oci://$PREFIX/charts"
