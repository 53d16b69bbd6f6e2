# Adds the module to an image that has nginx, on Debian or Alpine. From the top
# of the source tree:
#
#     docker build -f deploy/Dockerfile --build-arg BASE=nginx:1.30 -t TAG .
#
# docs/ingress.md has the arguments for each ingress controller.

ARG BASE=nginx:1.30

# Empty, unless "--build-context patches=DIRECTORY" replaces it.
FROM scratch AS patches

FROM ${BASE} AS build
USER 0
COPY deploy/image/install-tools /usr/local/bin/
RUN install-tools

ARG NGINX_DOWNLOADS=https://nginx.org/download
COPY --from=patches / /patches/
COPY . /apf/
RUN /apf/deploy/image/build-module "${NGINX_DOWNLOADS}" /patches /out

# Nothing here needs root, so the image keeps its own user and entry point.
FROM ${BASE}
COPY --from=build /out/ /usr/lib/
RUN --mount=source=deploy/image/loads.conf,target=/tmp/loads.conf \
    nginx -t -e stderr -c /tmp/loads.conf
COPY --chmod=755 deploy/image/reload-on-change /usr/local/bin/
