# apf_manifests: finding the files, and what their objects do in nginx.

use v5.36;
use lib 't/lib';
use APF::Test;

my $API = 'apiVersion: flowcontrol.apiserver.k8s.io/v1';

sub level ($name, $response = '{type: Reject}') {
    return <<~"END";
        $API
        kind: PriorityLevelConfiguration
        metadata: {name: $name}
        spec: {type: Limited, limited: {limitResponse: $response}}
        END
}

# Sends /$name to the level.
sub schema ($name, $level) {
    return <<~"END";
        $API
        kind: FlowSchema
        metadata: {name: $name}
        spec:
          priorityLevelConfiguration: {name: $level}
          rules:
          - subjects: [{kind: Group, group: {name: '*'}}]
            nonResourceRules: [{verbs: [get], nonResourceURLs: [/$name]}]
        END
}

sub zone ($inside, %files) {
    return (
        http  => "apf_zone z seats=20 { $inside } apf z;",
        files => \%files
    );
}

sub served ($nginx, $target) {
    my ($exchange, $response) = $nginx->running($target);

    $exchange->respond;
    return $response;
}

sub landing ($nginx, $target) {
    served($nginx, $target)->body;

    return join q{ },
        $nginx->logged($target)->@{qw(apf_flowschema apf_priority_level)};
}

sub refused ($message, @options) {
    my ($ok, $output) = check_config(@options);

    ok !$ok, 'nginx -t fails';
    return like $output, $message, 'and says why';
}

subtest 'a relative glob loads each file, beside directives' => sub {
    my ($nginx) = start(zone(
        'apf_manifests policy-*.yaml; apf_priority_level written;'
            . 'apf_flowschema c level=loaded path=/c;',
        'policy-1.yaml' => schema('a', 'loaded'),
        'policy-2.yaml' => level('loaded'),
        'policy-3.yaml' => schema('b', 'written'),
        'other.yaml'    => 'not: [read',
    ));

    is landing($nginx, '/a'), 'a loaded',  'a level from a later file';
    is landing($nginx, '/b'), 'b written', 'a level from a directive';
    is landing($nginx, '/c'), 'c loaded',  'a schema from a directive';
};

subtest "replies carry the manifest's UIDs" => sub {
    my ($nginx) =
        start(zone('apf_manifests {{project}}/t/data/manifests/shop.yaml;'));
    my $response = served($nginx, '/orders');

    is $response->header('X-Kubernetes-PF-FlowSchema-UID'),
        '66666666-7777-4888-9999-000000000000', 'of the schema';
    is $response->header('X-Kubernetes-PF-PriorityLevel-UID'),
        '11111111-2222-4333-8444-555555555555', 'of the level';
};

subtest 'a reload reads the files again, and survives a bad one' => sub {
    my ($nginx) = start(
        zone('apf_manifests a.yaml;', 'a.yaml' => schema('a', 'catch-all')));

    ok $nginx->reload(files => { 'a.yaml' => schema('a', 'exempt') }),
        'an edit loads';
    is landing($nginx, '/a/1'), 'a exempt', 'and takes effect';

    $nginx->allow(qr/invalid YAML/);
    ok !$nginx->reload(files => { 'a.yaml' => 'a: [' }), 'a bad edit does not';
    is landing($nginx, '/a/2'), 'a exempt', 'and the policy stays';
};

subtest 'queues=per_flow gives a flow the room of its whole hand' => sub {
    my $queue =
        '{type: Queue, queuing: {queues: 4, handSize: 2, queueLengthLimit: 1}}';
    my ($nginx) = start(
        http => 'apf_zone z seats=1 { apf_manifests a.yaml queues=per_flow; }'
            . 'apf z;',
        files => { 'a.yaml' => level('catch-all', $queue) },
    );

    my $held    = $nginx->running('/held');
    my @waiting = map { $nginx->queued("/$_") } 1, 2;

    is $nginx->request('/3')->status, 429, 'two wait, and a third is refused';
};

subtest 'an error names the file, line, object and field' => sub {
    my $field = qr/field "spec\.limited\.limitResponse\.type"/;

    refused qr{level "a": $field .* in /\S+/a\.yaml:4\b},
        zone('apf_manifests a.yaml;', 'a.yaml' => level('a', '{type: Drop}'));
};

subtest 'a name defined twice is traced to both files' => sub {
    refused qr/"a", first defined in \S+1\.yaml:1, .* in \S+2\.yaml:1\b/,
        zone('apf_manifests *.yaml;', map { ("$_.yaml" => level('a')) } 1, 2);
};

subtest 'a missing file is an error' => sub {
    refused qr/absent\.yaml.*No such file/, zone('apf_manifests absent.yaml;');
};

subtest 'a file past the limit is an error' => sub {
    refused qr/big\.yaml.*16 ?M/,
        zone('apf_manifests big.yaml;', 'big.yaml' => q{#} x (2**24 + 1));
};

subtest 'a schema whose level is missing is skipped with a warning' => sub {
    my @options = zone('apf_manifests a.yaml;', 'a.yaml' => schema('a', 'b'));
    my $warning = qr/unknown priority level "b": skipping flow schema "a"/;
    my ($nginx) = start(@options);

    like + (check_config(@options))[1], qr/\[warn\].*$warning in \S+a\.yaml:1/,
        'nginx -t warns';
    is landing($nginx, '/a'), 'catch-all catch-all', 'requests pass it by';
};

subtest 'a file with no flow-control object gets a warning' => sub {
    my ($ok, $output) =
        check_config(zone('apf_manifests a.yaml;', 'a.yaml' => 'kind: Secret'));

    ok $ok, 'nginx -t passes';
    like $output, qr/\[warn\].*a\.yaml" has no flow schema/, 'and warns';
};

for my $name (qw(kubernetes.yaml tiered.yaml)) {
    my ($ok, $output) =
        check_config(zone("apf_manifests $name;", $name => conf_file($name)));

    ok $ok, "conf/$name loads";
    unlike $output, qr/\[warn\]/, 'with no warning';
}

done_testing;
