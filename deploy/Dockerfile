# Build it from the project's root: docker build --file deploy/Dockerfile --tag card-arena .
FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY arena /source/arena
COPY engine /source/engine
COPY sample_bots /source/sample_bots
COPY proto /source/proto
COPY docs /source/docs
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --system --create-home arena \
    && install --directory --owner arena /data

USER arena
VOLUME /data
EXPOSE 50051 8080
ENTRYPOINT ["arena"]
# Beyond loopback the arena needs a certificate in /data/arena.toml, or else --insecure.
CMD ["serve", "--data", "/data", "--host", "0.0.0.0", "--log-format", "json"]
