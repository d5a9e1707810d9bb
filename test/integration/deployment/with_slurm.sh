#!/bin/sh
# Usage: with_slurm.sh DIRECTORY COMMAND...
# Runs a command beside a one-node Slurm of its own, on loopback, whose files all lie in DIRECTORY.
set -eu

# Slurm listens on every interface, so it gets a network that has only loopback. No port is taken
# there, and no process outlives the namespaces.
if [ $$ != 1 ]; then
    [ "$(id -u)" = 0 ] || as_root=--map-root-user
    exec unshare ${as_root:-} --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
PATH=$PATH:/usr/sbin
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, getaddrinfo takes the machine to have no IPv4.
ip address add 127.0.0.2/8 dev lo

state=$1
shift
user=$(id -un)
daemons=

stop() {
    status=$?
    trap '' HUP INT TERM
    [ $status = 0 ] || tail -n 20 "$state"/*.log >&2 || true
    [ -z "$daemons" ] || timeout 5 scancel --user "$user" || true
    for daemon in $daemons; do
        kill "$daemon" 2>/dev/null || true
        wait "$daemon" || true
    done
}
trap stop EXIT
trap 'exit 1' HUP INT TERM

# The last to start is the first to stop.
start() {
    "$@" >"$state/$1.log" 2>&1 &
    daemons="$! $daemons"
}

await() {
    for _ in $(seq 150); do
        "$@" && return
        sleep 0.2
    done
    echo "gave up waiting for: $*" >&2
    return 1
}

node_is_idle() {
    [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]
}

mkdir "$state/controller" "$state/node"
export SLURM_CONF="$state/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
# Four processors, whatever the machine has, so that four tasks run at once.
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes=localhost Default=YES
END

mungekey --create --keyfile "$state/munge.key"
start munged --foreground --socket "$state/munge.socket" --key-file "$state/munge.key" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
await test -S "$state/munge.socket"
start slurmctld -D
start slurmd -D -N localhost
await node_is_idle
"$@"
