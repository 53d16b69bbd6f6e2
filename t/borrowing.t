# Levels lend the seats that they do not use, and get them back.

use v5.36;
use lib 't/lib';
use APF::Test;

sub directive ($name, $shares, $lendable, $limit = undef) {
    return "apf_priority_level $name shares=$shares lendable=$lendable%"
        . (defined $limit ? " borrowing_limit=$limit%;" : q{;});
}

sub manifest ($name, $shares, $lendable, $limit = undef) {
    my $borrowing = defined $limit ? "borrowingLimitPercent: $limit" : q{};

    return <<~"END";
        ---
        apiVersion: flowcontrol.apiserver.k8s.io/v1
        kind: PriorityLevelConfiguration
        metadata: {name: $name}
        spec:
          type: Limited
          limited:
            nominalConcurrencyShares: $shares
            lendablePercent: $lendable
            $borrowing
            limitResponse: {type: Queue, queuing: {}}
        END
}

# Eight seats, for the levels "lender" and "borrower".
sub zone ($source, $lender, $borrower) {
    my @levels = (
        [ lender      => @$lender ],
        [ borrower    => @$borrower ],
        [ 'catch-all' => 0, 0 ]
    );
    my $levels =
        $source eq 'manifests'
        ? 'apf_manifests levels.yaml;'
        : join q{ }, map { directive(@$_) } @levels;

    return start(
        workers => 2,
        files   => { 'levels.yaml' => join q{}, map { manifest(@$_) } @levels },
        http    => <<~"END");
        apf_zone z seats=8 {
            $levels
            apf_flowschema lender   level=lender   path=/lender*;
            apf_flowschema borrower level=borrower path=/borrower*;
        }
        apf z;
        END
}

# Returns the requests that run once one more has had to wait.
sub fill ($nginx, $target) {
    my ($backend, $queued) = ($nginx->backend, $nginx->queued_count);
    my @running;

    while (@running < 20) {
        my $count = $backend->count;

        $nginx->request($target);
        wait_until(
            'a verdict',
            sub { $backend->count > $count || $nginx->queued_count > $queued }
        );
        last if $backend->count == $count;
        push @running, $backend->take($target);
    }

    return @running;
}

for my $source (qw(directives manifests)) {
    subtest "how far a level grows, by $source" => sub {
        for (
            [ 4, 'nothing is lendable',   [ 50, 0 ],   [ 50, 0 ] ],
            [ 6, 'half is lendable',      [ 50, 50 ],  [ 50, 0 ] ],
            [ 8, 'all is lendable',       [ 50, 100 ], [ 50, 0 ] ],
            [ 5, 'it may borrow 25%',     [ 50, 100 ], [ 50, 0, 25 ] ],
            [ 4, 'it may borrow nothing', [ 50, 100 ], [ 50, 0, 0 ] ],
            [ 2, 'it has no shares',      [ 50, 25 ],  [ 0, 0 ] ],
            )
        {
            my ($seats, $name, @levels) = @$_;
            my ($nginx) = zone($source, @levels);

            is scalar(fill($nginx, '/borrower')), $seats, "$seats when $name";
        }
    };

    subtest "the lender comes first, by $source" => sub {
        for my $shares (50, 0) {
            my ($nginx, $backend) = zone($source, [ 50, 100 ], [ $shares, 0 ]);
            my @borrowed = fill($nginx, '/borrower');

            $nginx->queued('/lender');
            $borrowed[0]->respond;
            is $backend->take->target, '/lender',
                "ahead of an earlier borrower with $shares shares";
            is $backend->peak, 8, 'and the zone is never over its seats';
        }

        my ($nginx) = zone($source, [ 50, 50 ], [ 50, 0 ]);

        fill($nginx, '/borrower');
        is scalar(fill($nginx, '/lender')), 2, 'what it kept is there at once';
    };

    subtest "no shares and nothing to borrow, by $source" => sub {
        my ($nginx) = zone($source, [ 50, 0 ], [ 0, 0 ]);

        is $nginx->request('/borrower')->status, 429, 'a request is refused';
        is $nginx->queued_count,                 0,   'without a wait';
    };
}

subtest 'the built-in catch-all' => sub {
    my ($nginx) = start(http => <<~'END');
        apf_zone z seats=14 {
            apf_priority_level main;
            apf_flowschema all level=main;
        }
        apf z;
        END

    is scalar(fill($nginx, q{/})), 14, 'leaves no seat idle';
};

done_testing;
