FROM python:3.11-slim
WORKDIR /app
COPY requirements.lock .
RUN pip install --no-cache-dir --constraint requirements.lock --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY pyproject.toml README.md LICENSE ./
COPY nextword nextword
COPY webapp webapp
COPY templates templates
COPY static static
RUN pip install --no-cache-dir --constraint requirements.lock . && useradd nextword && install -d -o nextword /data
USER nextword
ENV NEXTWORD_DATA=/data
VOLUME /data
EXPOSE 8000
CMD ["nextword", "serve", "--host", "0.0.0.0"]
