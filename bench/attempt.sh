#!/usr/bin/env bash
# Usage: ./dev bench attempt [ROUNDS]
# Times whole attempts on the example beside the three cold Gradle runs that a loop without warm workers needs for
# each attempt. Both sides use one copy of the project, one running server and one suite. docs/benchmarks.md has more.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "${BASH_SOURCE[0]}")/.."

rounds=${1:-3}
antigen=$ANTIGEN_PREBUILT

project=$(mktemp -d)
export ANTIGEN_CACHE_DIR=$project/build/cache
server=
clean_up() {
    [[ -z $server ]] || { kill "$server" && wait "$server"; } || true
    rm -rf "$project"
}
trap clean_up EXIT

now() {
    date +%s%3N
}

fail() {
    echo "error: $1" >&2
    tail -n 30 "$2" >&2
    exit 1
}

# Without the plugin, so that the baseline pays for nothing of Antigen's.
copy_example() {
    cp -R example/{api-spec.yaml,antigen.yml,gradle,gradle.properties,gradlew,src} "$project"
    grep -v 'id("io.antigen")' example/build.gradle.kts >"$project/build.gradle.kts"
    echo 'rootProject.name = "shop"' >"$project/settings.gradle.kts"
    # The example succeeds at once. An operation that the server lacks makes the loop go on to a second attempt.
    sed -i.bak 's|^paths:$|&\n  /absent: {get: {responses: {"200": {description: Never served}}}}|' "$project/api-spec.yaml"
    echo 'validation: {operationsThreshold: 1.0}' >>"$project/antigen.yml"
}

start_server() {
    "$antigen" serve --project "$project" >"$project/server.log" 2>&1 &
    server=$!
    until base_url=$(sed -n 's/^Server: //p' "$project/server.log") && [[ -n $base_url ]]; do
        kill -0 "$server" 2>/dev/null || fail "The example's server did not start." "$project/server.log"
        sleep 0.2
    done
}

# Prints the milliseconds of the three runs.
time_gradle() {
    local start tasks
    start=$(now)
    for tasks in "clean compileTestJava" "test --rerun --tests generated.*" "test --rerun --tests generated.*"; do
        read -ra words <<<"$tasks"
        API_BASE_URL=$base_url API_STAFF_LOGIN_EMAIL=staff@example.com API_STAFF_LOGIN_PASSWORD=demo-staff-Kq72 \
            "$project/gradlew" --project-dir "$project" --no-daemon --console=plain "${words[@]}" \
            >"$project/gradle.log" 2>&1 || fail "gradle $tasks failed." "$project/gradle.log"
    done
    echo $(($(now) - start))
}

# Prints the milliseconds from the start of the process to the first verdict, and from there to the second.
time_attempts() {
    local generate=("$antigen" generate --project "$project" --base-url "$base_url" --no-held-out "$@") start line marks=()
    # The plugin hands Antigen the classpath. Alone it asks Gradle once and keeps the answer, which `clean` removed.
    "${generate[@]}" --timeout-test 1ms --max-retries 1 >/dev/null 2>&1 || true
    rm -rf "$project/build/antigen/worker" "$ANTIGEN_CACHE_DIR" "$project/build/antigen/verdicts.json"
    start=$(now)
    while IFS= read -r line; do
        echo "$line"
        [[ $line != "Fault Detection Rate: 100.0%" ]] || marks+=("$(now)")
    done < <("${generate[@]}" --max-retries 2 2>&1) >"$project/antigen.log"
    ((${#marks[@]} == 2)) || fail "Expected two attempts that catch every fault." "$project/antigen.log"
    echo $((marks[0] - start)) $((marks[1] - marks[0]))
}

copy_example
start_server
echo "Filling Gradle's caches" >&2
time_gradle >/dev/null

printf '%5s  %14s  %20s  %20s  %20s\n' round "3 Gradle runs" "first attempt" "later, --fresh" "later, reusing"
for round in $(seq "$rounds"); do
    baseline=$(time_gradle)
    fresh=$(time_attempts --fresh)
    reusing=$(time_attempts)
    awk '{ printf "%5d  %12.1f s", $1, $2/1e3; for (i = 3; i <= 5; i++) printf "  %11.1f s (%.2f)", $i/1e3, $i/$2; print "" }' \
        <<<"$round $baseline $fresh ${reusing#* }"
done
grep -m 3 -E '^  (Faults|Operations|Tests):' "$project/antigen.log"
