# From the repository's root: docker build --file manifests/Dockerfile --tag truegreen .
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /src
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/truegreen
COPY requirements/app.txt requirements/
# The file lists everything. Resolving it again, an older pip loses the pin of a package with extras.
RUN /opt/truegreen/bin/pip install --no-deps --require-hashes --only-binary :all: \
    --requirement requirements/app.txt
COPY . .
RUN /opt/truegreen/bin/pip install --no-deps . && /opt/truegreen/bin/pip check

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data --shell /usr/sbin/nologin truegreen \
    && install --directory --owner truegreen --group truegreen --mode 0700 /data
COPY --from=build /opt/truegreen /opt/truegreen
ENV PATH=/opt/truegreen/bin:$PATH TRUEGREEN_DATA_DIR=/data
# By number, so that Kubernetes can verify that it is not root.
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["truegreen-app"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
