#!/bin/sh
# Replaces `node` on the PATH. A script such as `NODE_OPTIONS=... jest` would otherwise drop the hook.
case ${NODE_OPTIONS:-} in
*"$ANTIGEN_NODE_HOOK"*) ;;
*) export NODE_OPTIONS="${NODE_OPTIONS:-} $ANTIGEN_NODE_HOOK" ;;
esac
exec "$ANTIGEN_NODE" "$@"
