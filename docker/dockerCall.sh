#!/bin/sh
# The calling convention of the original benchmark image (frehbach/cfd-test-problem-suite):
#
#     ./dockerCall.sh PitzDaily x1,y1,...,x5,y5 [options of `foamwright evaluate`]
#
# The last line is the objective, or 1 for a failure. An infeasible design exits with status 0.
# Bad input or a fault also explains itself on standard error, and exits with another status.
# FOAMWRIGHT_FIDELITY=reference gives the published recipe.

if [ "$#" -lt 2 ]; then
    echo "Usage: $0 PitzDaily|ESP VALUE,VALUE,..." >&2
    echo 1
    exit 2
fi
case $(printf %s "$1" | tr 'A-Z' 'a-z') in
    pitzdaily) problem=pitzdaily ;;
    esp) problem=esp ;;
    *) problem=$1 ;;
esac
design=$2
shift 2

# Some callers read both streams as one number, so progress is shown only after an error.
exec 3>&1
messages=$(
    {
        value=$(foamwright evaluate --value --penalty=1 --design="$design" \
            --fidelity="${FOAMWRIGHT_FIDELITY:-standard}" "$@" -- "$problem") &&
            printf '%s\n' "$value" >&3
    } 2>&1
) || {
    status=$?
    printf '%s\n' "$messages" >&2
    echo 1
    exit "$status"
}
