# A real llama.cpp server on loopback, with a model that is small enough for a CPU.
llama=$CI_TOOLS/llama
llama_tools=$PWD/../shared/tools

if [ ! -x "$llama/server/bin/llama-server" ]; then
    micromamba create -q -y -p "$llama/server" -c conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f "$llama/smollm2.gguf" ]; then
    .venv/bin/uv venv -q --clear --python .venv/bin/python "$llama/converter"
    .venv/bin/uv pip install -q --python "$llama/converter/bin/python" gguf safetensors huggingface_hub ml_dtypes
    HF_HUB_DISABLE_TELEMETRY=1 "$llama/converter/bin/python" "$llama_tools/smollm2_to_gguf.py" "$llama/partial.gguf"
    mv "$llama/partial.gguf" "$llama/smollm2.gguf"
fi

llama_port=$(.venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
# The model's own chat template drops tools. Waiting threads must not spin, since other tests share the cores.
OMP_WAIT_POLICY=PASSIVE "$llama/server/bin/llama-server" --model "$llama/smollm2.gguf" --alias smollm2 \
    --host 127.0.0.1 --port "$llama_port" --ctx-size 8192 --parallel 1 --poll 0 \
    --jinja --chat-template-file "$llama_tools/smollm2_tools.jinja" \
    >"$llama/server.log" 2>&1 &
CI_PIDS+=($!)
curl --silent --show-error --fail --retry 60 --retry-delay 1 --retry-all-errors --output /dev/null \
    "http://127.0.0.1:$llama_port/health" 2>>"$llama/server.log" || { tail "$llama/server.log"; false; }
export SELFSUITE_TEST_LLAMA_URL=http://127.0.0.1:$llama_port/v1
