#!/usr/bin/env bash
# Builds the image from BentoML's own Dockerfile without a Docker engine or a registry, and unpacks
# it into FOLDER/root. A Debian tree with Python stands in for the base image. Run it as root.
set -euo pipefail
folder=$(realpath -m "${1:?usage: tests/image/build.sh FOLDER}")
cd "$(dirname "$0")/../.."
rm -rf "$folder"/{bentoml,storage,run,root}
mkdir -p "$folder/root"
export BENTOML_DO_NOT_TRACK=true BUILDAH_ISOLATION=chroot
buildah=(buildah --root "$folder/storage" --runroot "$folder/run" --storage-driver vfs)
certificates=/etc/ssl/certs/ca-certificates.crt

BENTOML_HOME="$folder/bentoml" bentoml build --version test >/dev/null
bento="$folder/bentoml/bentos/comity/test"

# Debian 12 has Python 3.11. Like the real base image, this tree lets pip install into it.
if [ ! -f "$folder/base.tar" ]; then
  # shellcheck disable=SC2016
  mmdebstrap --variant=minbase --include=python3,python3-pip,ca-certificates \
    --customize-hook='rm "$1"/usr/lib/python3*/EXTERNALLY-MANAGED' bookworm "$folder/partial.tar"
  mv "$folder/partial.tar" "$folder/base.tar"
fi
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$folder/base.tar" /
"${buildah[@]}" config --env PATH=/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin \
  --env SSL_CERT_FILE=$certificates --env PIP_CERT=$certificates "$base"
name=$(awk '$1 == "FROM" {print $2}' "$bento/env/docker/Dockerfile")
"${buildah[@]}" commit --quiet --rm "$base" "docker.io/library/$name"

# The build trusts the authorities that this machine does. They are not left in the image.
"${buildah[@]}" build --pull-never --volume "$certificates:$certificates:ro" \
  --file "$bento/env/docker/Dockerfile" --tag comity:test "$bento"

"${buildah[@]}" inspect --type image comity:test >"$folder/image.json"
container=$("${buildah[@]}" from --pull-never comity:test)
mv -T "$("${buildah[@]}" mount "$container")" "$folder/root"
rm -rf "$folder"/{storage,run}
echo "Unpacked, the image has $(du -s --block-size=MB "$folder/root" | cut -f1)," \
  "of which the stand-in for $name has $(du --block-size=MB "$folder/base.tar" | cut -f1)."
