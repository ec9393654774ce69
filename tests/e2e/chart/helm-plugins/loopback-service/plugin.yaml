apiVersion: v1
type: postrenderer/v1
name: loopback-service
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: sh
      args: ["${HELM_PLUGIN_DIR}/render.sh"]
