# Many reloads use no more memory or descriptors than a few.

use v5.36;
use lib 't/lib';
use APF::Usage qw(descriptors heap_kb shared_kb);
use APF::Seats qw(seats_are_free);
use APF::Test;

my $RELOADS = $ENV{SOAK} ? 1000 : 40;

# No name is ever used again.
sub zone ($n) {
    return <<~"END";
        apf_zone api seats=2 {
            apf_priority_level level-$n lendable=100% queues=@{[ 8 + $n % 9 ]};
            apf_flowschema schema-$n level=level-$n path=~/.* flow=\$arg_f;
        }
        apf_zone zone-$n seats=1 {}
        apf api;
        END
}

sub usage ($nginx) {
    wait_until(
        'the master to be done with old workers',
        sub {
            (grep { /socket/ } descriptors($nginx->pid)) == 4;
        }
    );

    my ($worker) = $nginx->workers;

    return {
        master_descriptors => scalar descriptors($nginx->pid),
        mapped_kb          => shared_kb($nginx->pid, 'Size'),
        touched_kb         => shared_kb($worker,     'Rss'),
        heap_kb            => heap_kb($nginx->pid) // 0,
    };
}

subtest 'with new levels, schemas and zones each time' => sub {
    my ($nginx, $backend) = start(http => zone(0));
    my $early;

    $backend->serve;

    for my $n (1 .. $RELOADS) {
        $nginx->reload(http => zone($n));
        $nginx->request("/?f=$n")->wait_for_end;
        $early = usage($nginx) if $n == 10;
    }

    my $late = usage($nginx);

    note explain({ 10 => $early, $RELOADS => $late });

    is $late->{$_}, $early->{$_}, "the same $_"
        for qw(master_descriptors mapped_kb);
    cmp_ok $late->{touched_kb}, '<=', $early->{touched_kb} + 64,
        'no more of the zone is used';
    cmp_ok $late->{heap_kb}, '<=', $early->{heap_kb} + 512,
        'nor of the master\'s heap';
    seats_are_free($nginx, 2, 'every seat is there');
};

subtest 'with the module loaded and unloaded' => sub {
    my ($nginx) = start(module => 0);
    my $before = usage($nginx);

    for (1 .. 3) {
        $nginx->reload(module => 1, http => zone(0));
        $nginx->reload(module => 0, http => q{});
    }

    is usage($nginx)->{$_}, $before->{$_}, "the same $_"
        for qw(master_descriptors mapped_kb);
};

done_testing;
