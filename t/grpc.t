# A real gRPC client and server, with nginx between them.

use v5.36;
use lib 't/lib';
use APF::Peer;
use APF::Test;

my @KINDS = qw(unary_unary unary_stream stream_unary stream_stream);

my $backend = APF::Backend->new;
my $server  = APF::Peer->grpc_server($backend);

sub start_grpc ($level, $directives = q{}) {
    my ($nginx) = start(
        backend => $backend,
        http    => <<~"END",
            apf_zone api seats=1 { apf_priority_level catch-all $level; }
            apf api;
            $directives
            END
        server => 'location /test. { grpc_pass ' . $server->address . '; }',
    );

    return $nginx;
}

sub call ($nginx, $kind) {
    return APF::Peer->grpc_client($nginx->address('h2'), $kind)->put('/first');
}

for my $kind (@KINDS) {
    subtest $kind => sub {
        my $nginx  = start_grpc('queue_length=1');
        my $holder = $nginx->running('/holder');
        my $call   = call($nginx, $kind);

        $nginx->wait_for_log(qr/apf queued request/);
        like call($nginx, $kind)->output(qr/status.*\n/),
            qr/\Astatus RESOURCE_EXHAUSTED: Request flow control/,
            'a refused call is told so';

        $holder->respond;

        my $exchange = $backend->take('/first')->begin->stream("one\n");

        is $call->output(qr/\n/), "one\n", 'an answer streams'
            if $kind =~ /stream$/;

        if ($kind =~ /^stream/) {
            $exchange->finish;
            $call->put('/second')->half_close;
            $exchange = $backend->take('/second')->begin;
        }

        $nginx->queued('/next');
        $exchange->stream("two\n")->finish;
        like $call->output(qr/status.*\n/), qr/\Aone\stwo\nstatus OK\n\z/,
            'a call that waited completes';
        ok $backend->take('/next')->respond, 'and only then frees its seat';
    };
}

subtest 'apf_hold header lets an open stream go' => sub {
    my $nginx = start_grpc('reject', 'apf_hold header;');
    my $call  = call($nginx, 'stream_stream');

    $backend->take('/first')->respond(body => 'one');
    $call->output(qr/one/);
    $nginx->running('/next')->respond;
    $call->put('/second')->half_close;
    $backend->take('/second')->respond(body => 'two');
    is $call->output(qr/status.*\n/), "one\ntwo\nstatus OK\n", 'unharmed';
};

subtest 'a client that dies in a call' => sub {
    my $nginx = start_grpc('queue_length=1');
    my $call  = call($nginx, 'stream_stream');

    $backend->take('/first')->respond;
    $nginx->queued('/next');
    undef $call;
    ok $backend->take('/next')->respond, 'frees its seat';
};

subtest 'apf_request_buffering on' => sub {
    my $nginx = start_grpc('reject', 'apf_request_buffering on;');
    my $call  = call($nginx, 'unary_unary');

    $backend->take('/first')->respond(body => 'one');
    is $call->output(qr/status.*\n/), "one\nstatus OK\n", 'suits a unary call';
};

done_testing;
