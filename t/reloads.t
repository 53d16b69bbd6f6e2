# Reloads that change the policy while the queues are full.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;

sub zone (%changes) {
    my %zone = (
        seats => 4,
        a     => 'apf_priority_level a shares=1 queue_length=3;',
        b     => 'apf_priority_level b shares=1 queue_length=3;',
        to_a  => 'apf_flowschema to-a level=a path=/a/*;',
        to_b  => 'apf_flowschema to-b level=b path=/b/*;',
        %changes
    );

    return <<~"END";
        apf_zone api seats=$zone{seats} max_wait=1h {
            apf_priority_level catch-all shares=0;
            @zone{qw(a b to_a to_b)}
        }
        apf api;
        END
}

# Returns the nginx, its backend, and the responses of all that run or wait.
sub full () {
    my ($nginx, $backend) = start(workers => 2, http => zone());
    my @workers = $nginx->workers;
    my @responses;

    for my $level (qw(a b)) {
        push @responses,
            (map { ($nginx->running("/$level/run", worker => $_))[1] }
                @workers),
            map { $nginx->queued("/$level/wait", worker => $workers[ $_ % 2 ]) }
            1 .. 3;
    }

    return ($nginx, $backend, @responses);
}

sub statuses (@responses) {
    return join q{ }, map { $_->wait_for_end->status } @responses;
}

# One at a time, so that a seat too many would show.
sub answer_in_turn ($backend, $count) {
    wait_until('a request', sub { ($backend->held)[0] })->respond
        for 1 .. $count;

    return;
}

sub served ($count) {
    return join q{ }, (200) x $count;
}

# What changes, the seats of /a/ afterwards, and the changes to zone().
my @CHANGES = (
    [ 'nothing',     2 ],
    [ 'more seats',  4, seats => 8 ],
    [ 'fewer seats', 1, seats => 2 ],
    [ 'shares',      3, a     => 'apf_priority_level a shares=3;' ],
    [ 'lending',     4, b => 'apf_priority_level b shares=1 lendable=100%;' ],
    [
        'shorter queues',
        2, a => 'apf_priority_level a shares=1 queue_length=1;'
    ],
    [ 'sharding',       2, a => 'apf_priority_level a shares=1 queues=4;' ],
    [ 'a cap on flows', 1, a => 'apf_priority_level a shares=1 flow_seats=1;' ],
    [ 'no queues',      2, b => 'apf_priority_level b shares=1 reject;' ],
    [
        'an added level',
        1, b => 'apf_priority_level b shares=1; apf_priority_level c shares=2;'
    ],
    [
        'a renamed level', 2,
        a    => 'apf_priority_level c shares=1;',
        to_a => 'apf_flowschema to-a level=c path=/a/*;'
    ],
    [
        'a removed level', 4,
        b    => q{},
        to_b => 'apf_flowschema to-b level=a path=/b/*;'
    ],
    [
        'a removed level and schema', 4,
        a    => 'apf_priority_level a shares=1 lendable=100%;',
        b    => q{},
        to_b => q{}
    ],
);

for my $change (@CHANGES) {
    my ($what, $seats_of_a, %changes) = @$change;
    my $limit = ($changes{seats} // 0) > 4 ? $changes{seats} : 4;

    subtest $what => sub {
        my ($nginx, $backend, @responses) = full();

        ok $nginx->reload(http => zone(%changes)), 'nginx reloads';
        $backend->wait_for_held($limit);

        answer_in_turn($backend, scalar @responses);
        is statuses(@responses), served(10), 'every waiter is served';
        is $backend->peak,       $limit,     'within the limit';

        seats_are_free(
            $nginx, $seats_of_a,
            'the new policy holds',
            path => '/a'
        );
        ok $nginx->drain, 'and the old workers end';
    };
}

subtest 'three generations of workers share the seats' => sub {
    my ($nginx, $backend, @responses) = full();

    for my $from (2, 3) {
        $nginx->reload;
        push @responses, $nginx->queued('/a/new', from => "127.0.0.$from");
    }

    is $nginx->request('/a/over')->status, 429, 'and the queues';
    answer_in_turn($backend, scalar @responses);
    is $backend->peak,       4,          'the limit holds';
    is statuses(@responses), served(12), 'every waiter is served';
};

subtest 'an old worker classifies into a level that is gone' => sub {
    my ($nginx, $backend) = start(http => zone());
    my $client = $nginx->client(worker => $nginx->workers);

    $nginx->running('/a/earlier')->respond;

    my $response = $client->request(
        '/a/upload',
        method  => 'POST',
        headers => { 'Content-Length' => 1, Expect => '100-continue' }
    );

    wait_until('nginx to want the body', sub { $response->was_continued });

    for my $name (qw(c d)) {
        $nginx->reload(
            http => zone(
                a    => "apf_priority_level $name shares=1;",
                to_a => "apf_flowschema to-a level=$name path=/a/*;"
            )
        );
    }

    $backend->serve;
    $client->put('x');
    is $response->status, 200, 'the request follows its schema';
    $client->hang_up;
    $nginx->drain;
};

subtest 'a level becomes exempt' => sub {
    my ($nginx, $backend) = full();

    $nginx->reload(http => zone(a => 'apf_priority_level a exempt;'));
    ok $backend->take('/a/wait'), 'a waiter starts' for 1 .. 3;
    $nginx->drain;
};

subtest 'a level can have no seat any more' => sub {
    my ($nginx, undef, @responses) = full();

    $nginx->reload(http => zone(a => 'apf_priority_level a shares=0;'));
    is statuses(@responses[ 2 .. 4 ]), '429 429 429', 'its waiters are refused';
    $nginx->drain;
};

for my $rest ('apf_zone renamed seats=1 {} apf renamed;', q{}) {
    subtest $rest ? 'a zone is renamed' : 'the last zone is removed' => sub {
        my ($nginx, $backend, @responses) = full();

        ok $nginx->reload(http => $rest), 'nginx reloads';
        $nginx->running('/new')->respond;
        $backend->serve;
        is statuses(@responses), served(10), 'old workers serve its waiters';

        $nginx->reload(http => zone());
        seats_are_free($nginx, 2, 'it can come back', path => '/a');
    };
}

subtest 'a zone is added' => sub {
    my ($nginx) = full();

    $nginx->reload(
        http   => 'apf_zone added seats=3 {}' . zone(),
        server => 'location /added { apf added; proxy_pass http://backend; }'
    );
    seats_are_free($nginx, 3, 'with seats of its own', path => '/added');
    is $nginx->request('/a/over')->status, 429, 'beside the full one';
    $nginx->drain;
};

subtest 'changes of seats are logged' => sub {
    my ($nginx) = start(http => zone());

    $nginx->reload;
    is $nginx->count_log(qr/goes from/), 0, 'only if there are any';

    $nginx->reload(
        http => zone(b => 'apf_priority_level c shares=3;', to_b => q{}));
    is_deeply [ sort $nginx->error_log =~ /apf zone "api": (.* seats)$/mg ],
        [
        'new priority level "c" goes from 0 to 3 seats',
        'priority level "a" goes from 2 to 1 seats',
        'removed priority level "b" goes from 2 to 0 seats',
        ],
        'for each level';
};

done_testing;
