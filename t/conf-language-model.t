# conf/language-model.conf, with only its addresses changed.

use v5.36;
use lib 't/lib';
use APF::Test;

my %options = (
    config => conf_file(
        'language-model.conf',
        'listen 8080'    => 'listen {{address:http}}',
        '127.0.0.1:8000' => '{{backend}}',
    )
);

my %KEYS = (
    alice   => 'replace-with-alices-key',
    bob     => 'replace-with-bobs-key',
    indexer => 'replace-with-the-indexers-key',
);

# The arguments for a request to /NAME. An unknown name is its own key.
sub ask ($name) {
    return "/$name",
        body    => '{"stream":true}',
        headers => { Authorization => 'Bearer ' . ($KEYS{$name} // $name) };
}

my ($ok, $output) = check_config(%options);

ok $ok, 'nginx -t passes';
unlike $output, qr/\[warn\]/, 'without a warning';

subtest 'people go ahead of jobs' => sub {
    my ($nginx, $backend) = start(%options);
    my @jobs = map { scalar $nginx->running(ask('indexer')) } 1 .. 13;

    $nginx->queued(ask('indexer')) for 1 .. 60;
    $nginx->running(ask('alice'))  for 1 .. 3;
    is scalar($backend->held), 16, 'a flood of jobs leaves 3 seats to people';

    $nginx->queued(ask('alice')) for 1 .. 3;
    $nginx->queued(ask('bob'));

    is_deeply [ map { $_->respond && $backend->take->target } @jobs[ 0 .. 4 ] ],
        [qw(/bob /alice /alice /alice /indexer)],
        'who get the next seats too, the one with fewest first';
    is $backend->peak, 16, 'the server never has more than 16';
};

subtest 'an answer streams' => sub {
    my ($nginx,    $backend)  = start(%options);
    my ($exchange, $response) = $nginx->running(ask('guest'));

    $exchange->begin(headers => { 'Content-Type' => 'text/event-stream' })
        ->stream("data: a\n\n");
    ok wait_until('a token', sub { $response->body_so_far }), 'token by token';

    $nginx->queued(ask('next'));
    $exchange->finish;
    ok $backend->take('/next'), 'and holds its seat to the end';
};

subtest 'a caller that invents a key for each request' => sub {
    my ($nginx, $backend) = start(%options);
    my $first = $nginx->running(ask('key0'));

    $nginx->queued(ask("key$_")) for 1 .. 5;
    is $nginx->request(ask('key6'))->status, 429, 'has one seat and one queue';
    is_deeply [ $nginx->logged('/key6')->@{qw(apf_user apf_flow)} ],
        [qw(system:anonymous 127.0.0.1)], 'those of its address';

    $nginx->running(ask('bob'))->respond;
    is $nginx->logged('/bob')->{apf_status}, 'PASSED', 'and delays no user';
};

done_testing;
