FROM python:3.11-slim AS build
# --build-arg EXTRAS=[cluster] adds Dask.
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN grep -v '^-e' requirements.txt > /tmp/pins.txt \
    && python -m venv /opt/turnscore \
    && /opt/turnscore/bin/pip install --no-cache-dir --constraint /tmp/pins.txt ".${EXTRAS}"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home turnscore && install -d -o turnscore -g turnscore -m 700 /data
COPY --from=build /opt/turnscore /opt/turnscore
ENV PATH=/opt/turnscore/bin:$PATH TURNSCORE_HOME=/data STREAMLIT_SERVER_HEADLESS=true PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/turnscore
VOLUME /data
EXPOSE 8501
HEALTHCHECK --start-period=60s --timeout=10s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["turnscore"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8501"]
