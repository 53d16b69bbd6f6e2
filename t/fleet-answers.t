# What a replica makes of a server that refuses, or that is not Redis at all.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Fleet qw(gauge wait_for_link);
use APF::Impostor;
use APF::Redis;

my $FAULT = qr/gets no lease/;
my $GRANT = "*3\r\n:5\r\n:1\r\n:6\r\n";

sub replica ($address) {
    my ($nginx) = start(
        http   => "apf_zone api seats=6 { apf_fleet $address replicas=2; }",
        server => 'location = /metrics { apf_metrics; }',
        files  => { pw => 'secret' }
    );

    return $nginx;
}

subtest 'answers that Redis never gives' => sub {
    my $server  = APF::Impostor->new($GRANT);
    my $nginx   = replica($server->address);
    my %answers = (
        'a vast array'     => "*2000000000\r\n",
        'a long string'    => "\$100000\r\n" . 'x' x 10_000,
        'a negative grant' => $GRANT =~ s/5/-5/r,
        'two for one'      => $GRANT x 2,
    );
    my $faults = 0;

    for my $name (sort keys %answers) {
        $server->answer($GRANT);
        wait_for_link($nginx, 'up');
        $server->answer($answers{$name});
        ok $nginx->wait_for_log(qr/$FAULT.*not that of Redis/, ++$faults),
            $name;
    }

    $server->answer(substr $GRANT, 0, 9);
    ok wait_for_link($nginx, 'slow'), 'half an answer is none';
};

subtest 'one refusal after another' => sub {
    my $server = APF::Impostor->new(q{});
    my $nginx  = replica($server->address);

    for my $error (qw(LOADING READONLY LOADING READONLY)) {
        my $goal = $server->answer("-$error now\r\n")->calls + 2;

        wait_until('two renewals', sub { $server->calls >= $goal });
    }

    is $nginx->count_log(qr/$FAULT.*$_/), 1, "$_ is logged once"
        for qw(LOADING READONLY);
};

subtest 'errors in answer to a password' => sub {
    my $redis = APF::Redis->new->start;
    my $nginx = replica($redis->address . ' password_file=pw');

    ok wait_for_link($nginx, 'denied'), 'a server that has none denies it';

    my $full = APF::Impostor->new("-ERR max number of clients reached\r\n");

    $nginx = replica($full->address . ' password_file=pw');
    ok wait_for_link($nginx, 'refused'), 'a full one does not';
};

subtest 'a server that is out of memory, then read-only' => sub {
    my $redis = APF::Redis->new->start(qw(--maxmemory 1));
    my $nginx = replica($redis->address);

    ok $nginx->wait_for_log(qr/$FAULT.*OOM/), 'the first cause is named';
    is gauge($nginx, 'zone_seats'), 3, 'and the replica has its own seats';

    $redis->call('REPLICAOF', split /:/, free_address());
    $redis->call(qw(CONFIG SET maxmemory 0));
    ok $nginx->wait_for_log(qr/$FAULT.*READONLY/), 'and so is the second';

    $redis->call(qw(REPLICAOF NO ONE));
    ok wait_for_link($nginx, 'up'), 'it recovers';
};

done_testing;
