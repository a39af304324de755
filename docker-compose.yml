# The scaled stack. It needs two secrets, from the environment or .env:
# see docs/guides/deploying.md.

x-tokenry: &tokenry
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than TOKENRY_DRAIN_SECONDS.
  stop_grace_period: 40s

x-settings: &settings
  TOKENRY_DATABASE_URL: postgresql://tokenry@postgres:5432/tokenry
  TOKENRY_BROKER_URL: redis://redis:6379/0
  # Apart from the URL, so that it needs no escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
  # For linked corpora and datasets in a bucket, put these in .env. The endpoint is only for a
  # server other than Amazon's. The API uses them only to download a dataset's files.
  #   TOKENRY_STORAGE_PREFIXES=s3://my-bucket/corpora,s3://my-bucket/tokens
  #   AWS_ACCESS_KEY_ID=...
  #   AWS_SECRET_ACCESS_KEY=...
  #   AWS_SESSION_TOKEN=...  (only with temporary credentials)
  #   AWS_DEFAULT_REGION=us-east-1
  #   AWS_ENDPOINT_URL=https://s3.example.com
  TOKENRY_STORAGE_PREFIXES:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_DEFAULT_REGION:
  AWS_ENDPOINT_URL:

x-after-migration: &after-migration
  migrate:
    condition: service_completed_successfully
  redis:
    condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tokenry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image first runs a temporary server on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tokenry]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs live in the database, so Redis has nothing to keep.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

  migrate:
    <<: *tokenry
    command: [tokenry, migrate]
    environment: *settings
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *tokenry
    restart: unless-stopped
    command: [tokenry, api, --host, 0.0.0.0, --port, "${API_PORT:-8000}"]
    environment:
      <<: *settings
      TOKENRY_ADMIN_KEY: ${TOKENRY_ADMIN_KEY:?set TOKENRY_ADMIN_KEY}
    ports: ["${API_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:${API_PORT:-8000}"]
    depends_on: *after-migration
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:${API_PORT:-8000}/readyz")
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *tokenry
    restart: unless-stopped
    command: [tokenry, worker, --heartbeat, heartbeat]
    environment: *settings
    depends_on: *after-migration
    healthcheck:
      test: [CMD-SHELL, "find heartbeat -mmin -1 | grep -q ."]
      interval: 10s
      start_period: 30s

volumes:
  database:
