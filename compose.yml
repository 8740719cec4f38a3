# Signoff with PostgreSQL. docs/operations.md says how to start it.
services:
  signoff:
    build: .
    env_file: .env
    environment:
      SIGNOFF_DATABASE_URL: postgresql://signoff@postgres/signoff
      # Apart from the URL, so that it needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Add POSTGRES_PASSWORD to .env}
      # These hold whatever .env says for running outside a container.
      SIGNOFF_POLICY: /etc/signoff/signoff.yml
      SIGNOFF_HOST: 0.0.0.0
      SIGNOFF_PORT: "8470"
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      # A folder, since a mounted file would keep its old text when an editor replaces it.
      - ./policy:/etc/signoff:ro
      - signoff:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Add POSTGRES_PASSWORD to .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it first sets itself up, it answers on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, signoff]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  signoff:
  postgres:
