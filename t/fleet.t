# Three replicas under load share 60 seats, whatever befalls them or the server.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Fleet qw(gauge wait_for_gauge);
use APF::Redis;

my $redis = APF::Redis->new->start;
my $fleet = APF::Fleet->new($redis);
my @all   = map { $fleet->add(70) } 1 .. 3;

my ($one, $two, $three) = @all;

sub settle (@leases) {
    wait_for_gauge($all[$_], fleet_lease_seats => $leases[$_]) for keys @leases;

    return;
}

sub stayed_within ($most, $name) {
    $fleet->wait_for_calls(60);
    cmp_ok $fleet->take_peak, '<=', $most, "$name: at most $most";
    is $fleet->failures, 0, "$name: no request fails";

    # What was let in during a fault has to end before the next one is judged.
    $fleet->wait_for_calls(200) if $most > 60;
    $fleet->take_peak;

    return;
}

settle(20, 20, 20);
wait_until('full seats', sub { $fleet->busy >= 60 });
stayed_within(60, 'replicas start under load');
is gauge($one, 'fleet_replicas'), 3, 'they know of each other';

$fleet->load($_, 0) for $two, $three;
settle(58, 1, 1);
stayed_within(60, 'load moves to one replica');

$one->reload;
cmp_ok gauge($one, 'zone_seats'), '>', 20, 'a reload keeps the lease';
settle(58, 1, 1);
is gauge($one, 'fleet_replicas'), 3, 'and the identity';
stayed_within(60, 'a reload');

$redis->start;
$fleet->load($_, 70) for $two, $three;
settle(20, 20, 20);
stayed_within(60, 'the server restarts empty as load moves');

$fleet->load($_, 0) for $two, $three;
settle(58, 1, 1);
$redis->signal('STOP');
$fleet->load($_, 70) for $two, $three;
settle(0, 0, 0);
wait_for_gauge($_, zone_seats => 20) for @all;
$redis->signal('CONT');
settle(20, 20, 20);
stayed_within(58 + 20 + 20, 'the server pauses');

$redis->stop;
settle(0, 0, 0);
$redis->start;
settle(20, 20, 20);
stayed_within(60, 'the server dies under even load');

push @all, $fleet->add(70);
settle(15, 15, 15, 15);
stayed_within(60 + 20, 'a fourth replica joins');

$fleet->kill_replica(pop @all);
settle(20, 20, 20);
stayed_within(60, 'a replica is killed');

$fleet->quiet($three);
$three->stop('QUIT');
is $redis->call(qw(HLEN api)), 1 + 2, 'a replica that stops takes its leave';
settle(30, 30);
stayed_within(60, 'a replica stops');

$fleet->finish;

done_testing;
