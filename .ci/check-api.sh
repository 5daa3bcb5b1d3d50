#!/usr/bin/env bash
# check-api.sh BUF [--record]: fails if proto/ would break a client of the released API.
# On a release, --record makes today's API the one to keep.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
buf=$1
released=.ci/released-api.binpb

if [[ ${2:-} == --record ]]; then
  exec "$buf" build proto --exclude-source-info --output "$released"
fi

"$buf" breaking proto --against "$released"

# An empty baseline or a lax buf.yaml would pass anything, so show that a real break is caught.
broken=$(mktemp -d)
trap 'rm -rf "$broken"' EXIT
cp -r proto/. "$broken"
sed -i 's/ bytes_per_device = 1 / bytes_per_device = 1000 /' "$broken/shardc/v1/plan.proto"
if [[ $("$buf" breaking "$broken" --against "$released") != *'"bytes_per_device"'*deleted* ]]; then
  echo "buf breaking did not notice a renumbered field" >&2
  exit 1
fi
