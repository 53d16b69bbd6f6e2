# conf/kube-apiserver.conf before a real kube-apiserver.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Client;
use APF::Kubelet;
use APF::Front      qw(start_mock_server why_no_njs);
use APF::Kubernetes qw(kubectl manifest);

my $ALICE   = '/O=developers/O=on call/CN=alice';
my $PRIVATE = '/api/v1/namespaces/kube-system/secrets';
my @FORGED  = (
    'X-Remote-User'        => 'admin',
    'X-Remote-Group'       => 'system:masters',
    'X-Remote-Extra-Scope' => 'all',
);

my $cluster =
    APF::Kubernetes->start(tokens => { 'of-bob' => [qw(bob developers)] });
my $nginx  = $cluster->front;
my $server = $nginx->address('tls');

$cluster->admin(qw(create namespace shop));
$cluster->admin(qw(create serviceaccount robot -n shop));
$cluster->admin(
    qw(create role anything -n shop --verb=* --resource),
    'configmaps,pods,pods/log,pods/exec,pods/attach,pods/portforward'
);
$cluster->admin(
    qw(create rolebinding developers -n shop --role=anything),
    qw(--group=developers --serviceaccount=shop:robot)
);

my %CALLERS = (
    alice => { server => $server, cert  => $ALICE },
    bob   => { server => $server, token => 'of-bob' },
    'system:serviceaccount:shop:robot' => {
        server => $server,
        token  => $cluster->admin(qw(create token robot -n shop)) =~ s/\s+//r
    },
);

sub output ($caller, @arguments) {
    return (kubectl($caller, qw(-n shop), @arguments)->finish)[1];
}

sub config_map ($name, $text, %fields) {
    return manifest({
        apiVersion => 'v1',
        kind       => 'ConfigMap',
        metadata   => { name => $name },
        data       => { text => $text },
        %fields,
    });
}

sub landing ($target) {
    return join q{ }, $nginx->logged($target)->@{qw(apf_user apf_flowschema)};
}

for my $user (sort keys %CALLERS) {
    my $caller = $CALLERS{$user};
    my $name   = $user =~ s/.*://r;

    subtest "kubectl applies, gets and watches as $user" => sub {
        my @text = ('configmap', $name, '-o=jsonpath={.data.text}');

        like output($caller, qw(apply -f), config_map($name, 'first')),
            qr/created/, 'apply';
        is output($caller, 'get', @text), 'first', 'get';

        my $watch = kubectl($caller, qw(-n shop get --watch), @text);

        ok $watch->prints(qr/first/), 'a watch starts';
        output($caller, qw(apply -f), config_map($name, 'second'));
        ok $watch->prints(qr/second/), 'and shows a change while it is open';

        like output($caller, qw(get --raw), $PRIVATE), qr/User "$user" cannot/,
            'the server knows the caller, and its rules hold';
    };
}

subtest 'the module knows the same callers' => sub {
    plan skip_all => why_no_njs() if why_no_njs();

    output($CALLERS{$_}, qw(get --raw), "/api?as=" . s/.*://r)
        for keys %CALLERS;

    is landing("/api?as=$_"), "$_ global-default", $_ for qw(alice bob);
    is landing('/api?as=robot'),
        'system:serviceaccount:shop:robot service-accounts',
        'a service account';
};

subtest 'the server gets each group of a certificate' => sub {
    is output(
        $CALLERS{alice},
        qw(auth whoami),
        '-o=jsonpath={.status.userInfo.groups}'
        ),
        '["developers","on call","system:authenticated"]', 'in order';
};

subtest 'an object of nearly a mebibyte passes both ways' => sub {
    my $text = 'x' x 1_000_000;

    for my $user (qw(alice bob)) {
        output($CALLERS{$user}, qw(create -f), config_map("big-$user", $text));
        ok $text eq output(
            $CALLERS{$user}, qw(get configmap),
            "big-$user",     '-o=jsonpath={.data.text}'
        ), $user;
    }
};

subtest 'a forged identity earns nothing' => sub {
    is $nginx->request("$PRIVATE?real", cert => '/O=system:masters/CN=root')
        ->status, 200, 'a real member of system:masters gets in';
    is landing("$PRIVATE?real"), 'root exempt', 'and is exempt';

    for my $case (
        [ alice              => [], cert => $ALICE ],
        [ 'system:anonymous' => [] ],
        [ bob                => [ Authorization => 'Bearer of-bob' ] ],
        )
    {
        my ($user, $headers, @options) = @$case;
        my $target   = "$PRIVATE?$user";
        my $response = $nginx->request(
            $target,
            tls     => 1,
            headers => [ @FORGED, @$headers ],
            @options
        );

        is $response->status, 403, "the server refuses $user";
        like decode_json($response->body)->{message}, qr/User "$user"/,
            'by that name';
        is $nginx->logged($target)->{apf_priority_level}, 'global-default',
            'and the module does not exempt the request';
    }
};

subtest 'an unknown token is anonymous, and the server refuses it' => sub {
    like output(
        { server => $server, token => 'invented' },
        qw(get --raw /api?as=invented)
        ),
        qr/must be logged in/, 'kubectl is told';
    is landing('/api?as=invented'), 'system:anonymous global-default',
        'classified';
};

subtest 'a path that the server would read otherwise is refused' => sub {
    is $nginx->request("/api/v1/namespaces/$_/configmaps?watch=1",
        cert => $ALICE)->status, 400, $_
        for qw(. .. %2E);
    is $nginx->request('/api?a=/./', cert => $ALICE)->status, 200,
        'but not for its query';
};

subtest 'a reply with many warnings passes' => sub {
    my $object =
        config_map('warned', 'text', map { ("x$_" x 20 => 1) } 1 .. 90);

    like output($CALLERS{alice}, qw(create --validate=warn -f), $object),
        qr{unknown field.*configmap/warned created}s, 'kubectl shows them';
};

subtest 'impersonation keeps its extra fields' => sub {
    my $response = $nginx->request(
        '/apis/authentication.k8s.io/v1/selfsubjectreviews',
        cert    => '/O=system:masters/CN=root',
        body    => '{}',
        headers => {
            'Impersonate-User'                      => 'carol',
            'Impersonate-Extra-example.com%2fscope' => 'read',
        }
    );

    is_deeply decode_json($response->body)->{status}{userInfo}{extra},
        { 'example.com/scope' => ['read'] }, 'even with a domain in the name';
};

my ($node, $kubelet) = start_mock_server();
my ($host, $port) = split /:/, $node->address('tls');

$cluster->admin(
    qw(create -n shop -f),
    manifest(
        {
            apiVersion => 'v1',
            kind       => 'Node',
            metadata   => { name => 'node' },
            status     => {
                addresses => [ { type => 'InternalIP', address => $host } ],
                daemonEndpoints => { kubeletEndpoint => { Port => 0 + $port } },
            },
        },
        {
            apiVersion => 'v1',
            kind       => 'Pod',
            metadata   => { name => 'web' },
            spec       => {
                nodeName   => 'node',
                containers => [ { name => 'web', image => 'web' } ],
            },
        }
    )
);
$cluster->admin(
    qw(patch pod web -n shop --subresource=status),
    '--patch={"status":{"phase":"Running"}}'
);

for my $user (qw(alice bob)) {
    subtest "kubectl follows a log as $user" => sub {
        my $logs = kubectl($CALLERS{$user}, qw(-n shop logs --follow web));
        my $log  = $kubelet->take->begin(chunked => 1);

        for my $line (qw(first second)) {
            $log->stream("$line\n");
            ok $logs->prints(qr/$line/), "the $line line comes at once";
        }

        $log->finish;
        ok + ($logs->finish)[0], 'and the log ends cleanly';
    };
}

for my $case ([ alice => 'true' ], [ bob => 'true' ], [ alice => 'false' ]) {
    my ($user, $is_websocket) = @$case;
    my $how =
        "as $user over " . ($is_websocket eq 'true' ? 'WebSocket' : 'SPDY');

    local $ENV{KUBECTL_REMOTE_COMMAND_WEBSOCKETS} = $is_websocket;
    local $ENV{KUBECTL_PORT_FORWARD_WEBSOCKETS}   = $is_websocket;

    subtest "kubectl exec $how" => sub {
        my $exec    = kubectl($CALLERS{$user}, qw(-n shop exec web -- date));
        my $session = APF::Kubelet->upgrade($kubelet->take);
        my ($status, $stdout, $stderr) = $session->streams(3);

        $session->end_with($stdout, 'today');
        $session->end_with($stderr, q{});
        $session->end_with($status, '{"status":"Success"}');

        is_deeply [ $exec->finish ], [ 1, 'today' ], 'prints, and succeeds';
    };

    subtest "kubectl port-forward $how" => sub {
        my $local   = free_address();
        my $forward = kubectl(
            $CALLERS{$user},
            qw(-n shop port-forward --address=127.0.0.1 web),
            $local =~ s/.*:(.*)/$1:80/r
        );
        my $session = APF::Kubelet->upgrade($kubelet->take);

        ok $forward->prints(qr/Forwarding from/), 'listens';

        my $response = APF::Client->dial($local)->request('/page');
        my (undef, $data) = $session->streams(2);

        like $session->receive($data), qr{\AGET /page }, 'bytes go';
        $session->end_with($data,
            "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
        is $response->body, 'ok', 'and come';
    };
}

done_testing;
