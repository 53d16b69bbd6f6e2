package APF::Recipe;

# The recipes of deploy/, and nginx as a controller would configure it by one.

use v5.36;

use Exporter qw(import);
use YAML::XS qw(Load);

use APF::Config qw(conf_file);
use APF::Nginx;

our @EXPORT_OK = qw(controller objects snippets);

# A recipe's Kubernetes objects, with each string replaced by the next.
sub objects ($recipe, @replacements) {
    return Load(conf_file("../deploy/$recipe.yaml", @replacements));
}

# By a ConfigMap's key, or by Gateway Fabric's context.
sub snippets ($recipe, @replacements) {
    my @objects = objects($recipe, @replacements);

    return (map { ($_->{data} // {})->%* } @objects),
        map { $_->@{qw(context value)} }
        map { ($_->{spec}{snippets} // [])->@* } @objects;
}

# Returns an APF::Nginx, not yet started, with each of the recipe's snippets at
# its {{name}} in t/data/ingress/SHAPE.conf. apf_admin is on the address "admin".
sub controller ($shape, $recipe, @replacements) {
    my %snippets = snippets(
        $recipe,
        '127.0.0.1:9145' => '{{address:admin}}',
        @replacements
    );

    return APF::Nginx->new(
        config => conf_file(
            "../t/data/ingress/$shape.conf",
            map { ("{{$_}}" => $snippets{$_}) } keys %snippets
        )
    );
}

1;
