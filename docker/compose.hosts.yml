# Lets workers on other hosts join, by also publishing the gateway and Redis on one address:
#
#     FOAMWRIGHT_ADDRESS=... docker compose -f docker-compose.yml -f docker/compose.hosts.yml up -d
#
# Both are plain TCP, so choose an address on a network that you trust.

services:
  gateway:
    ports: ["${FOAMWRIGHT_ADDRESS:?this host's address on the workers' network}:${FOAMWRIGHT_PORT:-8000}:8000"]
  redis:
    ports: ["${FOAMWRIGHT_ADDRESS:?this host's address on the workers' network}:6379:6379"]
