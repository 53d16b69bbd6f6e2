# The width of a list of 5 MiB from a real kube-apiserver.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Kubernetes qw(kubectl manifest);

my $ALICE = '/O=developers/CN=alice';
my $MIB   = 2**20;

my $cluster = APF::Kubernetes->start;
my $nginx   = $cluster->front;

$cluster->admin(qw(create clusterrole reader --verb=list --verb=watch),
    '--resource=configmaps');
$cluster->admin(qw(create clusterrolebinding developers --clusterrole=reader),
    '--group=developers');

# Just under 5 MiB, with the objects' metadata.
sub fill ($namespace) {
    my @objects = map { {
        apiVersion => 'v1',
        kind       => 'ConfigMap',
        metadata   => { name => "map-$_", namespace => $namespace },
        data       => { text => 'x' x ($MIB / 2 - 2000) },
    } } 1 .. 10;

    $cluster->admin(qw(create namespace), $namespace);
    $cluster->admin(qw(create -f),        manifest(@objects));

    return "/api/v1/namespaces/$namespace/configmaps";
}

# Returns the seats that it took, and the response.
sub list ($path, %headers) {
    state $count = 0;

    my $target = $path . ($path =~ /[?]/ ? q{&} : q{?}) . 'n=' . ++$count;
    my $response =
        $nginx->request($target, cert => $ALICE, headers => \%headers);

    $response->wait_for_end->status == 200 or BAIL_OUT $response->body;

    my $seats = $nginx->logged($target)->{apf_seats};

    return wantarray ? ($seats, $response) : $seats;
}

subtest 'plain JSON' => sub {
    my $path = fill('plain');
    my ($seats, $response) = list($path);

    is int(length($response->body) / $MIB), 4, 'the reply is 4 to 5 MiB';
    is $seats,                              1, 'the first list takes one seat';
    is list($path),                         5, 'the next takes 5';

    list("$path?$_") for qw(limit=1 labelSelector=none);
    is list("$path?$_"), 1, "$_ takes one" for qw(limit=1 labelSelector=none);
    list($path, Accept => 'application/json;as=Table;v=v1;g=meta.k8s.io');
    is list($path), 5, 'and neither they nor a Table make the list cheap';

    is list("$path?watch=true&timeoutSeconds=1"), 5, 'a watch of it takes 5';

    $cluster->admin(qw(delete --raw), $path);
    list($path);
    is list($path), 1, 'emptied, it takes one';
};

subtest 'protobuf and gzip, as client-go asks' => sub {
    my $path    = fill('packed');
    my %headers = (
        Accept            => 'application/vnd.kubernetes.protobuf, */*',
        'Accept-Encoding' => 'gzip'
    );
    my (undef, $response) = list($path, %headers);

    cmp_ok length $response->body, '<', $MIB, 'the reply is compressed';
    is list($path, %headers), 5, 'the next takes 5 all the same';
};

subtest 'kubectl' => sub {
    my $path = fill('kubectl');
    my ($ok) = kubectl({ server => $nginx->address('tls'), cert => $ALICE },
        qw(get configmaps -n kubectl -o json))->finish;

    ok $ok, 'kubectl lists';
    is list($path), 5, 'and the next list takes 5';
};

done_testing;
