# Both images, from the repository's root:
#
#     docker build -f docker/Dockerfile --target gateway -t foamwright-gateway .
#     docker build -f docker/Dockerfile --target worker -t foamwright-worker .
#
# requirements.lock pins the Python packages, and foam/openfoam.lock pins OpenFOAM by checksum.
# Foamwright's own code is copied last, so an edit rebuilds little.

FROM debian:13.1-slim AS base
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates python3 tini \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && useradd --uid 10001 --create-home foamwright \
    && install -d -o foamwright -g foamwright /secrets/gateway /secrets/worker /secrets/postgres
ENV PATH=/opt/foamwright/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8

FROM base AS packages
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
WORKDIR /source
COPY pyproject.toml requirements.lock ./
ENV UV_PYTHON=/opt/foamwright/bin/python UV_NO_CACHE=1 \
    UV_CONSTRAINT=requirements.lock UV_BUILD_CONSTRAINT=requirements.lock
RUN python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir --constraint requirements.lock uv \
    && python3 -m venv --without-pip /opt/foamwright \
    && /opt/uv/bin/uv pip install --requirements pyproject.toml \
        --extra server --extra postgres --extra optimise \
    && cd /opt/foamwright/lib/python3*/site-packages \
    && find numpy scipy sklearn matplotlib mpl_toolkits -name tests -prune -exec rm -r {} + \
    && python -m compileall -qq -j 0 .

FROM packages AS code
COPY . .
RUN /opt/uv/bin/uv pip install --no-deps --compile-bytecode --prefix /code .

FROM packages AS openfoam
ENV FOAMWRIGHT_CACHE_DIR=/var/cache/foamwright
COPY services/foamwright_service/errors.py services/foamwright_service/places.py foamwright_service/
COPY services/foamwright_service/foam/conda.py services/foamwright_service/foam/openfoam.lock ./
COPY services/foamwright_service/foam/repair.py services/foamwright_service/foam/repairs.json ./
RUN python -c "import conda, pathlib, repair; repair.apply(conda.install(pathlib.Path('openfoam.lock')))"

FROM base AS runtime
COPY --from=packages /opt/foamwright /opt/foamwright
# With -s, it adopts orphans even where it is not process 1.
ENTRYPOINT ["tini", "-s", "--"]

FROM runtime AS gateway
RUN install -d -o foamwright -g foamwright /data /problems
COPY --from=code /code /opt/foamwright
COPY docker/make_secrets.py /opt/foamwright/
# Queued designs refer to copies of their problems in the cache, so it lasts as long as they do.
ENV FOAMWRIGHT_HOST=0.0.0.0 FOAMWRIGHT_PROBLEMS=/problems \
    FOAMWRIGHT_DATA_DIR=/data FOAMWRIGHT_CACHE_DIR=/data/cache
USER 10001:10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=30s CMD ["python", "-IS", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["foamwright", "serve"]

FROM runtime AS worker
# Cases that use #calc or coded boundary conditions compile them.
RUN apt-get update && apt-get install --yes --no-install-recommends g++ make \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/*
COPY --from=openfoam /var/cache/foamwright /var/cache/foamwright
# It writes only here and in /tmp, so that `docker run --user` may name anyone.
RUN install -d -m 1777 /var/cache/foamwright/problems /var/cache/foamwright/self-tests
COPY --from=code /code /opt/foamwright
WORKDIR /home/foamwright
COPY docker/dockerCall.sh ./
RUN chmod 755 . dockerCall.sh
ENV FOAMWRIGHT_CACHE_DIR=/var/cache/foamwright FOAMWRIGHT_DATA_DIR=/tmp/foamwright \
    FOAMWRIGHT_ALIVE_FILE=/tmp/alive
USER 10001:10001
HEALTHCHECK --interval=10s --timeout=10s --start-period=30s \
    CMD ["sh", "-c", "find /tmp/alive -mmin -1 | grep -q ."]
CMD ["foamwright", "worker"]
