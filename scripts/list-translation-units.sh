#!/bin/sh
# Lists the C++ files after the first argument. If that is ON, those that build/lint joins give way to
# the files that include them.
set -eu
is_joined=$1
shift
joined=
if [ "$is_joined" = ON ]; then
  joined=$(find build/lint/joined -name '*.cpp')
  echo "$joined"
fi
for file; do
  grep -qsF "\"$file\"" $joined /dev/null || echo "$file"
done
