#!/usr/bin/env bash
# Installs the servers and clients of these tests into .servers/. Needs micromamba, uv and Node.js.
# Usage: install.sh [PART...], where a part is programs, model, litellm, rasa, clients, protocols, agents, python or vercel.
# The default is all.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$here/../../.servers"
cd "$here/../../.servers"

conda_forge() { # FOLDER PACKAGE...
  micromamba create --quiet --yes --prefix "$PWD/$1" -c conda-forge "${@:2}"
}

environment() { # FOLDER PYTHON PACKAGE...
  conda_forge "$1" "python=$2"
  uv pip install --quiet --python "$1/bin/python" "${@:3}"
}

for part in ${@:-programs model litellm rasa clients protocols agents python vercel}; do
  echo "Installing $part"
  case $part in
    programs) conda_forge programs 'llama.cpp=9222=cpu*' nginx=1.31.1 ;;
    model)
      environment converter 3.11 gguf huggingface-hub ml-dtypes safetensors
      converter/bin/python "$here/make_model.py" model.gguf
      ;;
    litellm) environment litellm 3.11 'litellm[proxy]==1.108.22' prisma ;; # it imports prisma to refuse a call
    rasa) environment rasa 3.10 rasa==3.6.21 ;;
    clients) environment clients 3.13 cozepy==0.20.0 ragflow-sdk==0.27.3 ;;
    protocols) environment protocols 3.11 'a2a-sdk[http-server]==1.4.1' ag-ui-protocol==1.0.0 openai==3.77.0 uvicorn ;;
    agents)
      environment agents 3.11 langgraph==1.3.6 langchain==1.7.1 langchain-openai==1.8.11 llama-index-core==0.14.26 \
        llama-index-llms-openai-like==0.8.1 openai-agents==0.30.0 'pydantic-ai-slim[openai]==2.85.0' langfuse==5.4.0 \
        openinference-instrumentation-{langchain==0.1.90,llama-index==4.6.1,openai-agents==2.6.0} \
        opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
      ;;
    python) # turnscore's wheel as it is now, beside the newest of these
      environment python 3.11 --reinstall-package turnscore .. langchain langchain-openai llama-index openai-agents \
        pytest pytest-xdist nbclient ipykernel
      ;;
    vercel)
      tracing=(zod @opentelemetry/{sdk-trace-node,exporter-trace-otlp-http,resources})
      npm install --silent --prefix vercel5 ai@5.0.304 @ai-sdk/openai-compatible@1.0.61 "${tracing[@]}"
      npm install --silent --prefix vercel7 ai@7.0.185 @ai-sdk/{otel@1.0.185,openai-compatible@2.0.92} "${tracing[@]}"
      ;;
    *) echo "Unknown part: $part" >&2 && exit 2 ;;
  esac
done
