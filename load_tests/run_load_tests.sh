#!/usr/bin/env bash
# Runs Locust against a Taskflow of its own on loopback, a new one for each scenario.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
scenarios=(task_creation task_polling metrics_requests ai_requests combined)
duration=${DURATION:-60}
results=${RESULTS:-$here/results}

fail() {
    echo "$1" >&2
    exit "${2:-1}"
}

user_range() {
    case $1 in
    task_creation | metrics_requests) echo 10 100 ;;
    task_polling) echo 10 50 ;;
    ai_requests) echo 5 20 ;;
    combined) echo 20 100 ;;
    *) return 1 ;;
    esac
}

install() {
    make --silent -C "$here/.." .venv/installed
    cmp -s "$here/requirements.txt" "$here/.venv/installed" && return
    echo "Installing Locust in $here/.venv"
    local uv=$here/../.venv/bin/uv
    "$uv" venv --quiet --allow-existing --python "$here/../.venv/bin/python" "$here/.venv"
    "$uv" pip install --quiet --python "$here/.venv/bin/python" -r "$here/requirements.txt"
    cp "$here/requirements.txt" "$here/.venv/installed"
}

# In an empty folder and without your settings, so that it reaches neither your Redis nor a model.
start_taskflow() {
    local log=$1 port
    port=$("$here/.venv/bin/python" -c \
        'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    url=http://127.0.0.1:$port
    : >"$log"
    (
        cd "$(mktemp -d "$scratch/XXXX")"
        unset "${!TASKFLOW_@}" "${!REDIS_@}" "${!OPENAI_@}" "${!OTEL_@}"
        exec "$here/../.venv/bin/taskflow" up --port "$port"
    ) >>"$log" 2>&1 &
    local deadline=$((SECONDS + 120))
    until grep -q "Taskflow is up" "$log"; do
        if ! kill -0 $! 2>/dev/null || ((SECONDS > deadline)); then
            fail "Taskflow did not start: $(tail -n 20 "$log")"
        fi
        sleep 0.2
    done
}

stop_children() {
    for child in $(jobs -pr); do kill "$child" 2>/dev/null || true; done
    wait
}

run() {
    local scenario=$1 fewest most
    read -r fewest most <<<"$(user_range "$scenario")"
    echo "$scenario: $fewest to $most users for $duration s"
    rm -f "$results/$scenario"{_stats,_stats_history,_failures,_exceptions}.csv
    start_taskflow "$results/${scenario}_taskflow.log"
    "$here/.venv/bin/locust" --locustfile "$here/locustfile.py" --headless --only-summary \
        --host "$url" --scenario "$scenario" --fewest-users "$fewest" --most-users "$most" \
        --seconds "$duration" --pause "${PAUSE:-0.1}" --stop-timeout 15 \
        --csv "$results/$scenario" >"$results/${scenario}_locust.log" 2>&1 &
    if ! wait $!; then
        echo "$scenario failed; see $results/${scenario}_locust.log" >&2
        status=1
    fi
    stop_children
}

if [[ $# == 1 && $1 == all ]]; then
    chosen=("${scenarios[@]}")
elif [[ $# == 1 ]] && user_range "$1" >/dev/null; then
    chosen=("$1")
else
    fail "usage: [DURATION=60] [PAUSE=0.1] $0 $(IFS='|' && echo "all|${scenarios[*]}")" 2
fi
[[ $duration =~ ^[1-9][0-9]*$ ]] && ((duration >= 5)) ||
    fail "DURATION must be a whole number of seconds, 5 or more" 2
[[ ${PAUSE:-0} =~ ^[0-5]?(\.[0-9]+)?$ ]] || fail "PAUSE must be a number of seconds below 6" 2

install
mkdir -p "$results"
scratch=$(mktemp -d)
trap 'stop_children; rm -rf "$scratch"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

status=0
for scenario in "${chosen[@]}"; do run "$scenario"; done
"$here/.venv/bin/python" "$here/analyze_results.py" "$results" "${chosen[@]}" || status=1
exit $status
