# AppWorld in an environment of its own, since it pins pydantic 1. The tests build their tasks and start its servers.
export APPWORLD_ENVIRONMENT=$CI_TOOLS/appworld

if [ ! -f "$APPWORLD_ENVIRONMENT/ready" ]; then
    .venv/bin/uv venv -q --clear --python .venv/bin/python "$APPWORLD_ENVIRONMENT"
    .venv/bin/uv pip install -q --python "$APPWORLD_ENVIRONMENT/bin/python" \
        appworld==0.1.3.post1 'openapi-spec-validator==0.7.*'
    (cd "$APPWORLD_ENVIRONMENT" && APPWORLD_CACHE=$PWD/cache bin/appworld install >/dev/null)
    touch "$APPWORLD_ENVIRONMENT/ready"
fi
