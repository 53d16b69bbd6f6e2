# conf/kube-apiserver.conf before a mock server, which shows what nginx sends.
# t/kubernetes has the real one.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Front qw(start_front start_mock_server);

my $ALICE = '/O=staff/CN=alice';
my $POD   = '/api/v1/namespaces/shop/pods/web';

my ($mock, $server) = start_mock_server();
my $nginx = start_front(
    server  => $mock->address('tls'),
    backend => $server,
    tokens  => 0,
    edits   => {
        'kube-apiserver.conf' =>
            [ 'apf_manifests kubernetes.yaml' => 'apf_manifests tiered.yaml' ]
    },
);

subtest "a client's own headers never travel with nginx's certificate" => sub {
    my $front_proxy = 'CN=front-proxy-client';

    # In turn, so that each finds the other's idle connection and TLS session.
    for my $case (([ $front_proxy, 'alice', cert => $ALICE ], [undef]) x 4) {
        my ($certificate, $user, @options) = @$case;
        my ($exchange, $response) = $nginx->running(
            '/api',
            tls     => 1,
            headers => { 'X-Remote-User' => 'forged' },
            @options
        );

        is $exchange->header('X-Certificate'), $certificate, 'the certificate';
        is $exchange->header('X-Remote-User'), $user, 'the user' if $user;
        $exchange->respond;
        $response->body;
    }
};

subtest 'a request arrives as it was sent' => sub {
    my $target = '/api/v1/namespaces/a/services/b/proxy/c%2Fd//e?f=%20';

    for my $subject ($ALICE, undef) {
        my $exchange = $nginx->running(
            $target,
            tls     => 1,
            cert    => $subject,
            method  => 'PATCH',
            body    => 'change',
            headers => { 'X-Forwarded-For' => '192.0.2.1' },
        );

        is $exchange->method, 'PATCH',  'its method';
        is $exchange->body,   'change', 'its body';
        is $exchange->header('X-Forwarded-For'), '127.0.0.1',
            'its true address';
        $exchange->respond;
    }
};

subtest 'streams are not held back, even for exempt callers' => sub {
    for my $subject ($ALICE, '/O=system:masters/CN=admin') {
        for my $target ('/api/v1/pods?watch=1', "$POD/log?follow=true") {
            my ($exchange, $response) =
                $nginx->running($target, cert => $subject, h2 => 1);

            $exchange->begin(chunked => 1)->stream('event');
            is wait_until('an event', sub { $response->body_so_far }), 'event',
                "$target for $subject";
            $exchange->finish;
        }
    }
};

subtest 'tiered.yaml exempts a shell, which works over WebSocket' => sub {
    my @upgrade = (Upgrade => 'websocket');
    my ($exchange, $response) = $nginx->running(
        "$POD/exec",
        cert       => $ALICE,
        keep_alive => 1,
        headers    => [ Connection => 'Upgrade', @upgrade ]
    );

    is $exchange->header('Upgrade'), 'websocket', 'the server is asked';
    $exchange->begin(status => 101, headers => \@upgrade);
    is $response->status, 101, 'and agrees';

    $response->client->put('ls');
    is wait_until('input', sub { $exchange->tunnelled }), 'ls', 'bytes pass';

    $exchange->finish;
    is $nginx->logged("$POD/exec")->{apf_status}, 'EXEMPT', 'with no seat';
};

subtest 'and gives each part of a cluster its tier' => sub {
    my $lease = '/apis/coordination.k8s.io/v1/namespaces/a/leases/b';

    $server->serve;

    for my $case (
        [ system                    => '/CN=system:kube-scheduler', $lease ],
        [ 'kube-controller-manager' => '/CN=system:kube-controller-manager' ],
        [ 'kube-apiserver'          => '/CN=kube-apiserver' ],
        [ kubelet                   => '/O=system:nodes/CN=system:node:a' ],
        [ 'workload-high'           => $ALICE ],
        [ 'workload-low'            => '/O=system:serviceaccounts/CN=robot' ],
        ['catch-all'],
        )
    {
        my ($level, $subject, $path) = @$case;
        my $target = ($path // $POD) . "?$level";

        $nginx->request($target, tls => 1, cert => $subject);
        is $nginx->logged($target)->{apf_priority_level}, $level, $level;
    }
};

subtest 'an empty namespace means all of them, as for the server' => sub {
    my $scheduler = '/CN=system:kube-scheduler';
    my $spaces    = '/apis/coordination.k8s.io/v1/namespaces';

    for my $target ("$spaces//leases", "$spaces%2F/leases", "/$spaces//leases")
    {
        $nginx->request($target, cert => $scheduler);
        is $nginx->logged($target)->{apf_flow}, q{}, $target;
    }

    $nginx->request("$spaces/leases", cert => $scheduler);
    is $nginx->logged("$spaces/leases")->{apf_flow}, 'leases',
        'with one slash, that is the name of a namespace';
};

done_testing;
