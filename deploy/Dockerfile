# From the top of the repository: docker build --file deploy/Dockerfile --tag logsim .

# The full image has the C compiler that the kernel needs.
FROM python:3.11-bookworm AS build
COPY . /source
RUN python -m venv /opt/logsim && /opt/logsim/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 logsim \
    && useradd --uid 10001 --gid logsim --home-dir /var/lib/logsim --shell /usr/sbin/nologin logsim \
    && install --directory --owner logsim --group logsim /var/lib/logsim
COPY --from=build /opt/logsim /opt/logsim

# Loopback cannot be reached from outside a container. On this address the page stays off unless configured.
# It stands for every address of IPv4 and IPv6, whichever the container has.
ENV LOGSIM_LISTEN=[::]:9464
ENV LOGSIM_STATE=/var/lib/logsim
ENV PATH=/opt/logsim/bin:$PATH

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /var/lib/logsim
EXPOSE 9464
HEALTHCHECK --start-period=30s --timeout=10s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/healthz')"]
ENTRYPOINT ["logsim"]
CMD ["run"]
