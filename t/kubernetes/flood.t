# A leader keeps its lease while another user floods the server with LISTs.

use v5.36;
use lib 't/lib';
use APF::Test;

use JSON::PP   qw(encode_json);
use List::Util qw(uniq);

use APF::Kubernetes qw(manifest);

my $LIST   = '/api/v1/namespaces/default/configmaps';
my $LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

# Work for the server, and little for this client to read.
my %COMPRESSED = ('Accept-Encoding' => 'gzip');

# More than the 300 places in a user's queues.
my $FLOOD_CONNECTIONS = 5;
my $FLOOD_STREAMS     = 100;
my $RENEWALS          = 20;

my $cluster = APF::Kubernetes->start;
my $nginx   = $cluster->front(
    edits => { 'kube-apiserver.conf' => [ 'seats=600' => 'seats=20' ] });

$cluster->admin(qw(create role reader --verb=list --resource=configmaps));
$cluster->admin(qw(create rolebinding reader --role=reader --user=flooder));
$cluster->admin(
    qw(create -f),
    manifest(
        map {
            +{
                apiVersion => 'v1',
                kind       => 'ConfigMap',
                metadata   => { name => "map-$_" },
                data       => { text => 'x' x 32_768 },
            }
        } 1 .. 40
    )
);

my $leader   = $nginx->client(cert => '/CN=system:kube-scheduler');
my @flooders = map { $nginx->client(cert => '/CN=flooder', h2 => 1) }
    1 .. $FLOOD_CONNECTIONS;

sub write_lease ($method, $target, $lease) {
    return $leader->request(
        $target,
        method  => $method,
        headers => { 'Content-Type' => 'application/json' },
        body    => encode_json($lease)
    );
}

# Replaces each LIST that has ended.
sub flood () {
    state %lists;

    for my $client (@flooders) {
        my @open = grep { !$_->is_over } $lists{$client}->@*;

        push @open, $client->request($LIST, headers => \%COMPRESSED)
            while @open < $FLOOD_STREAMS;
        $lists{$client} = \@open;
    }

    return;
}

sub entries ($user) {
    return grep { $_->{apf_user} eq $user } $nginx->access_log;
}

sub refusals () {
    return $nginx->count_log(qr/apf rejected request/);
}

my $lease = decode_json(
    write_lease(POST => $LEASES, { metadata => { name => 'kube-scheduler' } })
        ->body);
my @statuses;

for my $renewal (1 .. $RENEWALS) {
    my $refusals = refusals();

    wait_until(
        'the flood to overflow its queues',
        sub { flood(); refusals() > $refusals }
    );

    $lease->{spec}{renewTime} = sprintf '2030-01-01T00:00:%02d.000000Z',
        $renewal;

    my $response = write_lease(PUT => "$LEASES/kube-scheduler", $lease);

    wait_until('a renewal', sub { flood(); $response->is_over });
    push @statuses, $response->status;
    $lease = decode_json($response->body) if $response->status == 200;
}

is_deeply \@statuses, [ (200) x $RENEWALS ], 'every renewal succeeds';
is_deeply [ uniq map { $_->{apf_priority_level} }
        entries('system:kube-scheduler') ],
    ['leader-election'], 'in its own level, and not by exemption';

my %outcomes;

wait_until(
    'a queued LIST to be served',
    sub {
        %outcomes = ();
        $outcomes{"$_->{apf_status} $_->{status}"}++ for entries('flooder');
        $outcomes{'DELAYED 200'};
    }
);

note explain \%outcomes;
cmp_ok $outcomes{'REJECTED 429'}, '>=', $RENEWALS,
    'while the flood is queued and refused';

done_testing;
