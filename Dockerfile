FROM python:3.12 AS build
WORKDIR /src
COPY pyproject.toml setup.py MANIFEST.in README.md ./
COPY streamnb streamnb
RUN python -m venv /opt/streamnb && /opt/streamnb/bin/pip install --no-cache-dir ".[registry]"

FROM python:3.12-slim
COPY --from=build /opt/streamnb /opt/streamnb
# A data set that ships with River, for the feeder in docker-compose.yml.
RUN ln -s /opt/streamnb/lib/python3.12/site-packages/river/datasets/shuttle.csv.gz /opt/shuttle.csv.gz
ENV PATH=/opt/streamnb/bin:$PATH PYTHONUNBUFFERED=1
USER 65534
ENTRYPOINT ["streamnb"]
