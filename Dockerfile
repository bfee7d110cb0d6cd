ARG BASE_IMAGE=docker.io/library/python:3.13-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /src
COPY requirements.txt ./
RUN python -m venv --without-pip /opt/venv \
    && python -m pip --python /opt/venv install --no-cache-dir --no-compile --no-deps \
        --requirement requirements.txt \
    && python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/venv
COPY pyproject.toml README.md ./
COPY operator/ operator/
RUN python -m pip --python /opt/venv install --no-cache-dir --no-compile --no-deps . \
    && python -m pip --python /opt/venv check \
    && python -m compileall -q --invalidation-mode unchecked-hash \
        /opt/venv/lib/python*/site-packages/foo_operator

FROM ${BASE_IMAGE}
# The base image has no bytecode for the standard library, and a read-only root cannot cache any.
RUN python -m compileall -q -j 0 --invalidation-mode unchecked-hash -x '/(site-packages|tests?)/' \
    /usr/local/lib/python3.*/
COPY --from=build /opt/venv /opt/venv
LABEL org.opencontainers.image.title="foo-operator" \
    org.opencontainers.image.description="Rolls out Secret and ConfigMap changes safely"
ENV PATH="/opt/venv/bin:${PATH}" PYTHONUNBUFFERED=1
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081 9443
ENTRYPOINT ["foo-operator"]
