# How full three replicas keep 60 seats, and how soon seats follow the load.

use v5.36;
use lib 't/lib';

use List::Util qw(max sum);

use APF::Fleet qw(gauge wait_for_gauge);
use APF::Loop  qw(now wait_until);
use APF::Redis;

my $CLIENTS = 70;
my $MOVES   = 6;

my $redis    = APF::Redis->new->start;
my $fleet    = APF::Fleet->new($redis);
my @replicas = map { $fleet->add($CLIENTS) } 1 .. 3;

# The mean number at the backend, sampled every 10 ms.
sub mean_busy ($seconds) {
    my @samples;

    for (1 .. 100 * $seconds) {
        my $due = now() + 0.01;

        wait_until('the next sample', sub { now() > $due });
        push @samples, $fleet->busy;
    }

    return sum(@samples) / @samples;
}

sub spread_load () {
    $fleet->load($_, $CLIENTS) for @replicas;
    wait_for_gauge($_, fleet_lease_seats => 20) for @replicas;

    return mean_busy(1 + rand);
}

# The others' clients stop asking, but are still served.
sub seconds_to_move ($target) {
    my $began = now();

    $fleet->load($_, 0) for grep { $_ != $target } @replicas;
    wait_until('48 seats in use',
        sub { mean_busy(0.02); gauge($target, 'seats_in_use') >= 48 });

    return now() - $began;
}

spread_load();
mean_busy(2);

my $busy = mean_busy(5);
my @seconds;

for my $move (1 .. $MOVES) {
    push @seconds, seconds_to_move($replicas[ $move % @replicas ]);
    spread_load();
}

# A seat stands empty from an answer to the next request, with leases or not.
$redis->stop;
wait_for_gauge($_, fleet_lease_seats => 0) for @replicas;

my $fixed = mean_busy(5);

$fleet->finish;

my ($peak, $failures) = ($fleet->take_peak, $fleet->failures);

printf "even load: %.1f busy (at least 57); %.1f with a fixed 20 each\n", $busy,
    $fixed;
printf "48 seats on one replica: %s s (within 2)\n", join q{ },
    map { sprintf '%.2f', $_ } @seconds;
say "most at the backend: $peak (at most 60); failed requests: $failures";

exit($busy >= 57 && max(@seconds) <= 2 && $peak <= 60 && !$failures ? 0 : 1);
