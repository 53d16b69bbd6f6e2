package Bench::Memory;

# What a default zone holds, and what quiet ones take.

use v5.36;

use List::Util qw(sum0);

use APF::System   qw(read_file);
use APF::Usage    qw(shared_kb);
use Bench::Report qw(check figure table verdict);
use Bench::Setup  qw(nginx);
use Bench::Waiters;

my $WAITERS = 50_000;
my $ZONES   = 40;

sub _waiters_rows () {
    my $waiters  = Bench::Waiters->start(10, $WAITERS);
    my $count    = $waiters->total('WaitingRequests');
    my ($worker) = $waiters->server->workers;

    check(int(shared_kb($worker, 'Size') / 1024) == 16,
        'the zone is not of 16 MB');

    return [
        'Of ' . figure($WAITERS) . ' requests, those that wait in a 16 MB zone',
        figure($count),
        verdict('all', $count == $WAITERS)
        ],
        [ 'Resident part of that zone, kB', figure(shared_kb($worker, 'Rss')) ];
}

# Of all of nginx's processes, with each shared page counted once, after a
# request to each zone.
sub _resident_kb ($zones) {
    my $nginx = nginx(
        workers => 2,
        http    => join(q{}, map { "apf_zone z$_ seats=100 {}\n" } 1 .. $zones),
        server  => join q{},
        map { "location = /$_ { apf z$_; empty_gif; }\n" } 1 .. $zones
    )->start;

    check($nginx->request("/$_")->header('X-Kubernetes-PF-FlowSchema-UID'),
        "zone $_ was passed by")
        for 1 .. $zones;

    return sum0 map {
        read_file("/proc/$_/smaps_rollup") =~ /^Pss_(?:Anon|Shmem):\s+(\d+)/mg
    } $nginx->pid, $nginx->workers;
}

sub tables () {
    return table(
        [qw(Memory Figure Target)],
        _waiters_rows(),
        [ 'nginx with one quiet zone, kB',     figure(_resident_kb(1)) ],
        [ "nginx with $ZONES quiet zones, kB", figure(_resident_kb($ZONES)) ],
    );
}

1;
