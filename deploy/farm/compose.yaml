# A hub and two workers. docs/farm.md has the steps.
name: cdp-farm

x-worker: &worker
  build: { context: ../.., dockerfile: deploy/farm/Dockerfile, target: worker }
  depends_on: [hub]
  restart: on-failure:10
  init: true
  shm_size: 1gb
  # Chrome's own sandbox needs user namespaces, which Docker's default filter refuses.
  security_opt: ["seccomp=unconfined"]

services:
  hub:
    build: { context: ../.., dockerfile: deploy/farm/Dockerfile, target: hub }
    hostname: hub
    restart: unless-stopped
    ports: ["7422:7422"]
    volumes: ["hub:/data"]
  # Chrome's profile lock names its host, so each worker keeps one name.
  w1:
    <<: *worker
    hostname: w1
    environment: { CDP_NODE_JOIN: "${W1_CODE:-}" }
    volumes: ["w1:/data"]
  w2:
    <<: *worker
    hostname: w2
    environment: { CDP_NODE_JOIN: "${W2_CODE:-}" }
    volumes: ["w2:/data"]

volumes:
  hub:
  w1:
  w2:
