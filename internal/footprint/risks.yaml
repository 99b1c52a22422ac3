# Commands that wait for a person, because no copy of a file can restore what they destroy.
# Add your own in a file of this form, with `interlock hook install AGENT --risks FILE`.

# Remotes and history
- loses: commits on the remote, which may be other people's (a push with --force-with-lease is not held)
  commands:
    - git push -f|--force
    - git push +*
  unless: [-n]
- loses: branches on the remote, which may be other people's
  commands:
    - git push -d|--delete|--mirror|--prune
    - git push :?*
  unless: [-n]
- loses: the commits that git keeps for recovery
  commands:
    - git gc --prune=now|--prune=all
    - git reflog expire|delete
    - git filter-branch|filter-repo
  unless: [--analyze]
- loses: a repository, release or secret at its host
  commands:
    - gh|glab repo|release|secret|variable|gist|project|issue delete|delete-asset
    - gh api -X|--method DELETE|delete
    - gh api -XDELETE|--method=DELETE
    - gh repo sync --force
    - npm unpublish

# Databases
- loses: data in a database
  commands: &sql
    - psql|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse*|cockroach|cqlsh|snowsql|bq|usql|pgcli|mycli|turso
    - prisma db execute
    - wrangler d1 execute
    - rails|manage.py db|dbconsole|dbshell
    - heroku pg:psql
  text: '(?i)\b(drop\s+(database|schema|table|keyspace|owned)\b|truncate\s+[\w"`]|delete\s+from\b)'
- loses: data in a database
  commands: *sql
  text: '(?is)\bupdate\s+\S+\s+(\w+\s+)?set\s'
  except: '(?i)\bwhere\b'
- loses: data in a database
  commands: *sql
  text: '(?is)\balter\s+table\b.*\bdrop\s'
  except: '(?i)\bdrop\s+(constraint|default|not|index|key|foreign|primary|check)\b'
- loses: data in a database
  commands: [redis-cli|valkey-cli]
  text: '(?im)^\s*(flushall|flushdb|del\s*$|unlink\s*$)'
- loses: data in a database
  commands: [mongo|mongosh]
  text: '\b(dropDatabase|drop|deleteMany|remove)\s*\('
- loses: a database, or the data in it
  commands:
    - dropdb|pg_dropcluster
    - mysqladmin drop
    - pg_restore -c|--clean
    - mongorestore --drop
    - prisma migrate reset
    - prisma db push --force-reset|--accept-data-loss
    - rails|rake db:drop*|db:reset*|db:purge*|db:schema:load*|db:migrate:reset|db:truncate_all|db:seed:replant
    - artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe
    - console doctrine:database:drop|doctrine:schema:drop
    - manage.py|django-admin|django flush|reset_db
    - manage.py|django-admin|django migrate zero
    - alembic downgrade base
    - flask db downgrade base
    - mix ecto.drop|ecto.reset
    - sequelize|sequelize-cli db:drop|db:migrate:undo:all
    - typeorm schema:drop
    - knex migrate:rollback --all
    - drizzle-kit push --force
    - flyway clean
    - liquibase dropAll|drop-all
    - dbmate|migrate drop
    - goose reset
    - diesel|sqlx database reset|drop
    - dotnet ef database drop
    - supabase db reset
    - supabase stop --no-backup
    - turso db destroy
    - wp db reset|drop|clean

# Volumes and disks
- loses: the data in volumes
  commands:
    - docker|podman compose down -v|--volumes
    - docker-compose|podman-compose down -v|--volumes
    - docker|podman volume rm|remove|prune
    - docker|podman system prune --volumes
    - docker|podman rm -v|--volumes
    - podman system reset
    - vagrant destroy
- loses: all that a disk holds
  commands:
    - mkfs|mkfs.*|wipefs|blkdiscard|lvremove
    - diskutil erase*
    - zfs|zpool destroy
- loses: the user's scheduled jobs
  commands: [crontab -r, 'crontab \-']

# Clusters and clouds
- loses: what runs in the cluster, and its data
  commands:
    - kubectl|oc delete namespace*|ns|ns/*|pvc*|pv|pv/*|persistentvolume*|statefulset*|sts|sts/*|secret*|crd*|customresourcedefinition*|all
    - kubectl|oc delete deploy|deploy/*|deployment|deployments|deployment/*
    - kubectl|oc delete --all|-A|-f|-k|--filename
    - helm uninstall|delete|del|un
    - eksctl|kops|minikube delete
    - kind|k3d delete
  unless: [can-i]
- loses: the infrastructure of a stack, and its data
  commands:
    - terraform|tofu|terragrunt|pulumi|cdk|cdktf destroy
    - terraform|tofu|terragrunt apply -destroy|--destroy
    - terraform|tofu state rm
    - terraform|tofu workspace delete
    - pulumi down
    - pulumi stack rm
    - serverless|sls|sst remove
    - sam delete
  unless: [plan, --preview-only]
- loses: resources or stored objects in the cloud
  commands:
    - aws s3 rm|rb
    - aws s3 sync --delete
    - aws delete-*|terminate-*|purge-*|batch-delete-*
    - az|gcloud|doctl|hcloud|linode-cli delete|delete-batch|purge
    - gcloud storage rm
    - gsutil|bq|s3cmd rm|rb|del
    - gsutil rsync -d
    - heroku pg:reset|apps:destroy|destroy|addons:destroy
    - fly|flyctl destroy
    - vercel remove|rm
    - netlify sites:delete
    - firebase firestore:delete|database:remove
    - wrangler|railway delete
    - supabase projects delete
- loses: stored objects in the cloud
  commands: [rclone delete|purge|sync]
  unless: [-n]
