#!/usr/bin/env bash
# Waiting for a condition. The other scripts source this.

# SECONDS WHAT COMMAND...
wait_until() {
  local deadline=$((SECONDS + $1)) output
  until output=$("${@:3}" 2>&1); do
    if ((SECONDS > deadline)); then
      echo "waited $1 s in vain until $2: $output" >&2
      return 1
    fi
    sleep 2
  done
}
