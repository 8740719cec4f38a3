FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md manifest.yml signoff_bot.py ./
COPY agent_client agent_client
COPY bot bot
COPY handlers handlers
COPY slack_sim slack_sim
COPY storage storage
RUN python -m venv /opt/signoff \
    && /opt/signoff/bin/pip install --no-cache-dir --constraint constraints.txt '.[kafka,postgres]'

FROM python:3.11-slim
COPY --from=build /opt/signoff /opt/signoff
RUN useradd --uid 10001 --no-create-home --home-dir /data signoff \
    && install --directory --owner signoff --group signoff --mode 700 /data
ENV PATH=/opt/signoff/bin:$PATH \
    SIGNOFF_HOST=0.0.0.0 \
    SIGNOFF_POLICY=/etc/signoff/signoff.yml \
    SIGNOFF_LOG_FORMAT=json
USER 10001
# The default database, signoff.db, and backups go here.
WORKDIR /data
VOLUME /data
EXPOSE 8470
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('SIGNOFF_PORT') or 8470), timeout=5); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["signoff"]
CMD ["serve"]
