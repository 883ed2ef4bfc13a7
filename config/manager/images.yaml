# Makes an overlay's `images` change WORKER_IMAGE along with the operator's own.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
