# The recipes of deploy/ against real kube-apiserver, with strict validation.
# Gateway Fabric's is left out, since its kinds need that project's definitions.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Temp qw(tempdir);

use APF::Kubernetes;
use APF::Recipe qw(objects snippets);

my $cluster = APF::Kubernetes->start;

sub apply (@arguments) {
    return $cluster->admin(
        qw(apply --server-side --validate=strict --warnings-as-errors),
        @arguments);
}

for my $recipe (qw(f5-ingress f5-forty-services ingress-nginx)) {
    my ($name, $namespace) =
        (objects($recipe))[0]{metadata}->@{qw(name namespace)};
    my @object = ('configmap', $name, "--namespace=$namespace");

    $cluster->admin(qw(create namespace), $namespace)
        if $cluster->admin(qw(get namespaces)) !~ /^$namespace /m;
    like apply('--dry-run=server', "--filename=deploy/$recipe.yaml"),
        qr{^configmap/$name }, "$recipe is accepted";

    $cluster->admin('create', @object, '--from-literal=keepalive=8');
    $cluster->admin('patch',  @object, "--patch-file=deploy/$recipe.yaml");
    is_deeply decode_json($cluster->admin('get', @object, '-ojson'))->{data},
        { snippets($recipe), keepalive => 8 },
        'and as a patch keeps the controller\'s other keys';
    $cluster->admin('delete', @object);
}

$cluster->admin(qw(label namespace default),
    'pod-security.kubernetes.io/warn=restricted');

like apply('--filename=deploy/reloading.yaml'),
    qr{configmap/.*deployment.apps/.*service/}s,
    'reloading is accepted, even where pods are restricted';

my $file = tempdir(CLEANUP => 1) . '/objects.yaml';

write_file($file, read_file('deploy/reloading.yaml') =~ s/readOnly/readonly/r);
like eval { apply("--filename=$file") } // $@, qr/readonly: field not declared/,
    'a misspelt field would not be';

done_testing;
