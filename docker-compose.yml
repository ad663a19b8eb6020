# A cluster on one machine. docs/cluster.md is its manual.
#
#     docker compose up --detach --build --scale worker=4
#     export FOAMWRIGHT_URL=http://localhost:8000
#     export FOAMWRIGHT_TOKEN=$(docker compose exec -T gateway cat /secrets/gateway/token)

name: foamwright

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

services:
  secrets:
    build: &gateway-image { context: ., dockerfile: docker/Dockerfile, target: gateway }
    command: [python, /opt/foamwright/make_secrets.py, /secrets]
    network_mode: none
    cap_drop: [ALL]
    healthcheck: { disable: true }
    volumes:
      - gateway-secrets:/secrets/gateway
      - worker-secrets:/secrets/worker
      - postgres-secrets:/secrets/postgres

  gateway:
    <<: *service
    image: foamwright-gateway
    pull_policy: build
    build: *gateway-image
    cap_drop: [ALL]
    ports: ["127.0.0.1:${FOAMWRIGHT_PORT:-8000}:8000"]
    networks: [default, database]
    environment:
      FOAMWRIGHT_TOKEN_FILE: /secrets/gateway/token
      FOAMWRIGHT_DATABASE_FILE: /secrets/gateway/database
      FOAMWRIGHT_WORKER_TOKEN_FILE: /secrets/worker/token
      FOAMWRIGHT_BROKER_FILE: /secrets/worker/broker
      FOAMWRIGHT_ARTEFACT_BUDGET_MB: ${FOAMWRIGHT_ARTEFACT_BUDGET_MB:-5000}
    volumes:
      - gateway-data:/data
      - gateway-secrets:/secrets/gateway:ro
      - worker-secrets:/secrets/worker:ro
      # Docker would make a missing folder, and give it to root.
      - type: bind
        source: ${FOAMWRIGHT_PROBLEMS:-./docker/problems}
        target: /problems
        read_only: true
        bind: { create_host_path: false }
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker:
    <<: *service
    image: foamwright-worker
    pull_policy: build
    build: { context: ., dockerfile: docker/Dockerfile, target: worker }
    platform: linux/amd64
    cap_drop: [ALL]
    shm_size: 1gb # MPI's ranks talk through it
    stop_grace_period: 10m # to finish what it has begun
    environment:
      FOAMWRIGHT_GATEWAY: http://gateway:8000
      FOAMWRIGHT_WORKER_TOKEN_FILE: /secrets/worker/token
      FOAMWRIGHT_BROKER_FILE: /secrets/worker/broker
      FOAMWRIGHT_WORKERS: ${FOAMWRIGHT_SLOTS:-1}
      no_proxy: gateway # Docker hands a site's proxy to every container
    volumes:
      - worker-secrets:/secrets/worker:ro
    depends_on:
      gateway: { condition: service_healthy }

  redis:
    <<: *service
    image: redis:8.2.2-alpine
    command: [redis-server, /secrets/worker/redis.conf]
    init: true
    volumes:
      - redis-data:/data
      - worker-secrets:/secrets/worker:ro
    healthcheck:
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cat /secrets/worker/redis-password) redis-cli ping | grep -q PONG
      interval: 5s
    depends_on: &after-secrets
      secrets: { condition: service_completed_successfully }

  postgres:
    <<: *service
    image: postgres:18.1-alpine
    networks: [database]
    environment:
      POSTGRES_USER: foamwright
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes:
      - postgres-data:/var/lib/postgresql
      - postgres-secrets:/secrets/postgres:ro
    healthcheck:
      # Over TCP, since the image first runs a temporary server on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=foamwright]
      interval: 5s
      start_period: 60s
    depends_on: *after-secrets

networks:
  database: { internal: true }

volumes:
  gateway-data:
  postgres-data:
  redis-data:
  gateway-secrets:
  worker-secrets:
  postgres-secrets:
