# Any Debian image will do that has `python`, 3.11 or later, with venv and its headers.
ARG BASE=python:3.13-slim-bookworm

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++ make
WORKDIR /source
COPY pyproject.toml constraints.txt ./
COPY service service
COPY workers workers
COPY migrations migrations
RUN python -m venv /opt/tokenry \
    && /opt/tokenry/bin/pip install --no-cache-dir --constraint constraints.txt ".[code,s3]"

FROM ${BASE}
RUN useradd --uid 10001 --create-home tokenry && install -d -m 700 -o tokenry -g tokenry /data
COPY --from=build /opt/tokenry /opt/tokenry
ENV PATH=/opt/tokenry/bin:$PATH TOKENRY_DATA_DIR=/data
USER 10001
WORKDIR /home/tokenry
EXPOSE 8000
CMD ["tokenry", "serve", "--host", "0.0.0.0"]
