# Real kubectl against apf_admin.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Kubernetes qw(kubectl);
use URI::Escape     qw(uri_escape);

my $SERVER = 'location /ops/apf/ { apf_admin; } location / { apf_admin shop; }';

my ($nginx) = start(server => $SERVER, http => <<~'END');
    apf_zone shop seats=100 {
        apf_priority_level Batch shares=35 max_wait=60s;
        apf_priority_level fast queues=16 hand_size=4;
        apf_flowschema exports level=Batch path=~^/v\d/exports;
        apf_flowschema staff level=fast group=staff flow=user precedence=50;
    }
    apf_zone custom seats=600 {
        apf_manifests {{project}}/t/data/classify/custom-1/policy.yaml;
    }
    apf_zone tiered seats=600 { apf_manifests {{project}}/conf/tiered.yaml; }
    END

sub at ($prefix, @arguments) {
    my $url = 'http://' . $nginx->address . $prefix;

    return kubectl({ server => $url }, @arguments)->finish;
}

sub prints ($prefix, $command, @patterns) {
    my ($ok, $output) = at($prefix, split q{ }, $command);

    ok $ok, "kubectl $command" or diag $output;
    like $output =~ s/ +/ /gr, $_, "prints $_" for @patterns;

    return $output =~ s/^Warning: .*\n//mgr;
}

prints(
    q{},
    'get flowschemas',
    qr/\ANAME PRIORITYLEVEL MATCHINGPRECEDENCE DISTINGUISHERMETHOD AGE MISS/,
    qr/^probes exempt 2 <none> \d+s False\nstaff fast 50 ByUser /m,
    qr/^exports Batch 1000 ByClient /m
);
prints(
    '/ops/apf/shop',
    'get prioritylevelconfigurations',
    qr/^Batch Limited 35 <per-flow> <none> 50 \d+s$/m,
    qr/^exempt Exempt (?:<none> ){4}/m,
    qr/^fast Limited 30 16 4 50 /m
);
prints('/ops/apf/shop/', 'get flowschema staff', qr/\ANAME.*\nstaff .*\n\z/);
prints(q{}, 'get flowschemas --sort-by=.metadata.name', qr/\A.*\ncatch-all /);
prints(
    q{},
    'describe flowschema exports',
    qr{apf_flowschema exports level=Batch "path=~\^/v},
    qr{not-expressed: path, flow},
    qr/^Warning: some objects are not exact/m,
    qr/^Events: <none>/m
);
prints(
    q{},
    'describe prioritylevelconfigurations',
    qr/^Name: batch-\w{8}$/m,
    qr/Hand Size: 4/
);
prints(q{}, 'describe flowschemas', qr/^Name: probes$/m,
    qr/^Name: catch-all$/m);
prints(
    q{},
    'get flowschemas -o wide',
    qr/ MISSINGPL DIRECTIVE$/m,
    qr/ False apf_flowschema staff level=fast .* group=staff;$/m
);

is decode_json(prints(q{}, 'get flowschema staff -o json'))
    ->{spec}{rules}[0]{subjects}[0]{group}{name}, 'staff', 'and it is JSON';

my %failures = (
    'get flowschema absent' => qr/\(NotFound\).* "absent" not found/,
    'describe prioritylevelconfiguration absent' => qr/"absent" not found/,
    'get pods'                => qr/doesn't have a resource type/,
    'get flowschemas -l a=b'  => qr/has no selectors/,
    'delete flowschema staff' => qr/MethodNotAllowed/,
);

for my $command (sort keys %failures) {
    my ($ok, $output) = at(q{}, split q{ }, $command);

    ok !$ok, "kubectl $command fails";
    like $output, $failures{$command}, 'and says why';
}

my @zones = qw(shop custom tiered);
my %files = map { (
    "$_.yaml" => prints(
        "/ops/apf/$_", 'get flowschemas,prioritylevelconfigurations -o yaml'
    )
) } @zones;

my ($copy) = start(
    server => $SERVER,
    files  => \%files,
    http   => join q{ },
    map { "apf_zone $_ seats=600 { apf_manifests $_.yaml; }" } @zones
);

like $copy->request('/explain?path=/healthz')->body, qr/\A\{"schema":"probes"/,
    'the built-in probes outlast their copy';
like $copy->request('/explain?path=/')->body, qr/"flow_by":"client"/,
    'and so does the catch-all';

sub verdicts ($server, $zone, @questions) {
    return [
        map {
            join q{ },
                decode_json($server->request("/ops/apf/$zone/explain?$_")->body)
                ->@{qw(schema level flow_by flow)}
        } @questions
    ];
}

sub question ($case) {
    return join q{&}, "method=$case->{method}",
        'path=' . uri_escape($case->{target}),
        'user=' . uri_escape($case->{user} // q{}),
        map { 'group=' . uri_escape($_) } @{ $case->{groups} // [] };
}

my @questions = map { question(decode_json($_)) }
    map { split /\n/, read_file("t/data/classify/$_/cases.jsonl") }
    qw(custom-1 defaults);

for my $zone (qw(custom tiered)) {
    my $before  = verdicts($nginx, $zone, @questions);
    my %schemas = map { (split)[0] => 1 } @$before;

    cmp_ok scalar keys %schemas, '>', 5, "the requests reach many of $zone";
    is_deeply verdicts($copy, $zone, @questions), $before,
        'and its YAML classifies them the same';
}

done_testing;
