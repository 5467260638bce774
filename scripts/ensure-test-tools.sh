#!/usr/bin/env bash
# Usage: ensure-test-tools.sh python|node
# Installs the packages that the tests and linters need in one language, once, and prints their folder.
set -euo pipefail

python_packages=(pytest==9.0.2 requests==2.32.5 ruff==0.14.10 mypy==1.19.1)
python_packages+=(django==5.2.20 djangorestframework==3.18.3 fastapi==0.170.4 flask==3.1.3 httpx==0.29.0 webtest==3.0.7)
python_packages+=(jsonschema==4.26.0)
node_packages=(ajv@8.17.1 axe-core@4.11.0 mutation-testing-report-schema@3.7.1 oxlint@1.35.0 playwright-core@1.57.0)
node_packages+=(jest@30.5.2 js-yaml@4.1.0 mocha@11.8.0 sinon@22.1.0 tape@5.11.0 ts-jest@29.4.15 typescript@5.9.3 vitest@4.1.12)
node_packages+=(@playwright/test@1.57.0 fastify@5.12.10 newman@6.2.2 supertest@7.3.2)

version=$(cksum <<<"${python_packages[*]} ${node_packages[*]}" | cut -d ' ' -f 1)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/antigen-dev/$1-$version
if [[ ! -e $folder/complete ]]; then
    echo "Installing the $1 packages of the tests into $folder" >&2
    case $1 in
    python)
        python3 -m venv "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}" >&2
        ;;
    node) npm install --silent --no-audit --no-fund --prefix "$folder" "${node_packages[@]}" >&2 ;;
    esac
    touch "$folder/complete"
fi
echo "$folder"
