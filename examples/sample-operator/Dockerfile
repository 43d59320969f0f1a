# The build context is the folder that bundle.ts fills.
ARG BASE=node:22-slim
FROM ${BASE}
COPY *.js /app/
# A numeric user lets the kubelet verify runAsNonRoot without a user id in the pod spec.
USER 65532
ENTRYPOINT ["node", "/app/manager.js"]
