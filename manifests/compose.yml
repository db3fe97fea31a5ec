# One replica on PostgreSQL. Put a proxy that speaks TLS in front of port 8000.
name: truegreen

services:
  truegreen:
    build:
      context: ..
      dockerfile: manifests/Dockerfile
    image: truegreen
    environment:
      TRUEGREEN_PUBLIC_URL: ${TRUEGREEN_PUBLIC_URL:?the address at which GitHub reaches the service}
      TRUEGREEN_DATABASE_URL: postgresql://truegreen@database/truegreen
      PGPASSWORD: ${POSTGRES_PASSWORD:?a password for the database}
      # A proxy on the host appears to come from Docker's own network.
      TRUEGREEN_TRUSTED_PROXIES: ${TRUEGREEN_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
      TRUEGREEN_GITHUB_URL: ${TRUEGREEN_GITHUB_URL:-}
      # Leave these unset to register the App at the link in the container's output.
      TRUEGREEN_APP_ID: ${TRUEGREEN_APP_ID:-}
      TRUEGREEN_PRIVATE_KEY: ${TRUEGREEN_PRIVATE_KEY:-}
      TRUEGREEN_WEBHOOK_SECRET: ${TRUEGREEN_WEBHOOK_SECRET:-}
      TRUEGREEN_CLIENT_ID: ${TRUEGREEN_CLIENT_ID:-}
      TRUEGREEN_CLIENT_SECRET: ${TRUEGREEN_CLIENT_SECRET:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: truegreen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that runs during the first start has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, truegreen]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  database:
