image: public.ecr.aws/nginx/nginx:1.28
host: ""
# The name in Secrets Manager of a JSON object, whose keys become the pods' variables.
secret: ""
