#!/usr/bin/env bash
# Installs the servers and clients of these tests into .servers/. Needs micromamba and uv.
# Usage: install.sh [PART...], where a part is programs, model, litellm, rasa, clients or protocols. The default is all.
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

for part in ${@:-programs model litellm rasa clients protocols}; do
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
    *) echo "Unknown part: $part" >&2 && exit 2 ;;
  esac
done
